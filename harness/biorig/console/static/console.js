import "./forms.js";
import "./live.js";
import "./waiting.js";

document.querySelector("tr[aria-current]")?.scrollIntoView({ block: "center" });
