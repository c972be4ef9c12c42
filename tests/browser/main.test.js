// The browser tests, in one process so that they share a server and a browser.

import { after, before, describe } from "node:test";
import { admin } from "./admin.js";
import { dashboards } from "./dashboards.js";
import { everyPage } from "./every-page.js";
import { library } from "./library.js";
import { signingIn } from "./signing-in.js";
import { soul } from "./soul.js";
import { browser } from "./support/browser.js";
import { examples, largeLibrary } from "./support/libraries.js";
import { stopServer } from "./support/server.js";
import { upload } from "./upload.js";

void describe("the cockpit", () => {
  before(() => examples("examples").then(() => largeLibrary("large")));
  after(() => browser.close().then(stopServer));
  for (const addTests of [signingIn, everyPage, dashboards, library, soul, upload, admin]) addTests();
});
