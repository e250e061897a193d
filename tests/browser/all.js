// All tests of the page in one process, so that they share one browser.

import "./colours.test.js";
import "./communication.test.js";
import "./explorer.test.js";
import "./overview.test.js";
import "./shell.test.js";
import "./text.test.js";
import "./timeline.test.js";
import "./topology.test.js";
