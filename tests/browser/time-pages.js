// A benchmark, not a test: how long each page takes to show, with the examples and with 500 skills.

import { WIDE, browser, signIn, visit } from "./support/browser.js";
import { examples, largeLibrary, pagesOf } from "./support/libraries.js";
import { stopServer } from "./support/server.js";

await examples("examples");
await largeLibrary("large");
for (const user of ["examples", "large"]) {
  const tab = await browser.newPage({ viewport: WIDE, reducedMotion: "reduce" });
  await signIn(tab, user, true);
  for (const page of await pagesOf(user)) {
    const times = [];
    for (let round = 0; round < 3; round++) {
      const start = performance.now();
      await visit(tab, page);
      times.push(Math.round(performance.now() - start));
    }
    console.log(JSON.stringify({ user, page, first_ms: times[0], again_ms: Math.min(...times.slice(1)) }));
  }
}
await browser.close().then(stopServer);
