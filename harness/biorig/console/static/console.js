import "./forms.js";
import "./live.js";

document.querySelector("tr[aria-current]")?.scrollIntoView({ block: "center" });
