// Starts the page. Each part listens for the events in types.d.ts, in the order of these imports.

import "./marks.js";
import "./text/pane.js";
import "./picture/viewer.js";
import "./picture/gestures.js";
import "./text/search.js";
import "./text/copying.js";
import "./shell/bars.js";
import "./shell/divider.js";
import "./shell/intake.js";
import "./shell/keys.js";
import "./files/downloads.js";

import { byId } from "./dom.js";
import { restore } from "./files/workspace.js";
import { switchLanguage, translate } from "./shell/language.js";

// The newest features that the page uses. Without them, index.html's #unsupported stays.
if ("fromBase64" in Uint8Array && "highlights" in CSS) {
  byId("unsupported").remove();
  byId("language").onclick = switchLanguage;
  translate();
  await restore();
}
