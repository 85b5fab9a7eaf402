// The handle between the picture and the text, which shares the room between them.

import { byId } from "../dom.js";
import { keep, recall } from "../files/preferences.js";

const [LEAST, MOST, KEY_STEP] = [15, 85, 5]; // per cent, for the picture

const [divider, panes] = [byId("divider"), byId("panes")];
const isAcross = () => divider.offsetWidth > divider.offsetHeight;

/** @param {number} wanted */
function share(wanted) {
  const percent = String(Math.round(Math.min(Math.max(wanted, LEAST), MOST)));
  panes.style.setProperty("--share", `${percent}%`);
  divider.ariaValueNow = percent;
  keep("sessionStorage", "share", percent);
}
share(Number(recall("sessionStorage", "share")) || 49);

divider.onpointerdown = ({ pointerId }) => divider.setPointerCapture(pointerId);
divider.onpointermove = ({ pointerId, clientX, clientY }) => {
  if (!divider.hasPointerCapture(pointerId)) return;
  const { left, top, width, height } = panes.getBoundingClientRect();
  share(100 * (isAcross() ? (clientY - top) / height : (clientX - left) / width));
};
divider.onfocus = () => (divider.ariaOrientation = isAcross() ? "horizontal" : "vertical");
divider.onkeydown = (event) => {
  const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
  if (!step || event.altKey) return;
  event.preventDefault();
  share(Number(divider.ariaValueNow) + KEY_STEP * step);
};
