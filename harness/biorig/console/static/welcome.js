// The first admin is shown their token unasked, since nothing else lets them in again.

import "./forms.js";

document.getElementById("own-token").requestSubmit();
