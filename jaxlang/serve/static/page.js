import "./essay.js";
import "./pinyin.js";
import "./fill.js";
import "./detect.js";

const DOUBLE_CLICK_MS = 350; // Browsers allow longer, which would drop quick, deliberate clicks.

// After a double click's first click, the next suggestion or candidate is under the pointer.
let lastClick = -Infinity;
function ignoreSecondClick(event) {
  const button = event.target.closest("button");
  if (event.detail > 1 && event.timeStamp - lastClick < DOUBLE_CLICK_MS) {
    event.stopPropagation();
  } else if (button && !button.hasAttribute("data-repeats")) {
    lastClick = event.timeStamp;
  }
}
document.addEventListener("click", ignoreSecondClick, { capture: true });
