// Uploading files, and watching them being learned.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { browserTest, checkPage, signIn, texts, visit } from "./support/browser.js";
import { MAX_UPLOAD_BYTES, ROOT, api } from "./support/server.js";

export function upload() {
  browserTest("a dropped file is learned while the user watches", async (tab) => {
    await signIn(tab, "feeder");
    await tab.getByRole("link", { name: "Upload conversations" }).click();
    await api("feeder", "POST", "/admin/queues/read/pause");
    try {
      await tab.locator(".drop-zone").evaluate(
        (zone, text) => {
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([text], "导出 1.jsonl"));
          zone.dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
        },
        `${readFileSync(join(ROOT, "seeds/conversations/data.jsonl"), "utf8")}{broken\n`,
      );
      await tab.getByText("the read queue is paused").waitFor();
      await tab.getByText("1 part could not be read").waitFor();
    } finally {
      await api("feeder", "POST", "/admin/queues/read/resume");
    }
    await visit(tab, "home");
    await visit(tab, "upload");
    await tab.getByRole("heading", { name: "Learning is done" }).waitFor();
    assert.ok((await texts(tab, ".leaf")).includes("clean-csv-exports"));
    await checkPage(tab);
  });

  browserTest("a file that is too large or holds no conversation is refused with a reason", async (tab, expected) => {
    expected.push("422");
    await signIn(tab, "feeder");
    await visit(tab, "upload");
    const file = (/** @type {string} */ name, /** @type {number} */ size) => ({
      name,
      mimeType: "text/plain",
      buffer: Buffer.alloc(size, "x"),
    });
    await tab.locator("[type=file]").setInputFiles([file("huge.zip", MAX_UPLOAD_BYTES + 1), file("notes.txt", 10)]);
    await tab.getByText("This file is over 1 MB").waitFor();
    await tab.getByText("notes.txt: no conversation in a known format").waitFor();
  });
}
