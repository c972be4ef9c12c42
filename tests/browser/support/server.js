// One `skillmill serve` in a home of its own, which all browser tests share. Each test brings its own user.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import pg from "pg";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
export const MAX_UPLOAD_BYTES = 2 ** 20;
export const scratch = mkdtempSync(join(tmpdir(), "cockpit-"));
const home = join(scratch, "home");
const binary = process.env.TEST_BINARY ?? join(ROOT, "target/debug/skillmill");
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^SKILLMILL_(?!.*_MIRROR$)/.test(name)));

/** @param {string} user @param {string[]} command */
export async function run(user, ...command) {
  const { stdout } = await promisify(execFile)(binary, ["--home", home, "--user", user, "--json", ...command], { env });
  return JSON.parse(stdout);
}

const { token } = await run("me", "tokens", "create", "--role", "admin");
const settings = { cockpit: { max_upload_bytes: MAX_UPLOAD_BYTES }, soul: { observe: { max_facets_per_day: 30 } } };
writeFileSync(join(home, "config.yaml"), JSON.stringify(settings));
const server = spawn(binary, ["--home", home, "--json", "serve", "--listen", "127.0.0.1:0", "--log", "error"], {
  env,
  stdio: ["ignore", "pipe", "inherit"],
});
const [line] = await once(createInterface(server.stdout), "line");
/** @type {{url: string, sign_in_url: string}} */
export const printed = JSON.parse(line);

/** The superuser, for what no user can do, such as letting days pass. */
export const database = new pg.Client({
  host: join(home, "postgres/data"),
  user: "postgres",
  password: readFileSync(join(home, "postgres/password"), "utf8"),
  database: "skillmill",
});
await database.connect();

/** Calls the API as a platform does. @param {string} user @param {string} method @param {string} path @param {unknown} [body] */
export async function api(user, method, path, body) {
  const headers = { Authorization: `Bearer ${token}`, "X-User-Id": user };
  const response = await fetch(printed.url + path, { method, headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
  return response.json();
}

/** Waits until the user's jobs that are due have run. @param {string} user */
export async function settle(user) {
  const due = `SELECT FROM operations.jobs JOIN user_evolution_config USING (user_id)
    WHERE external_id = $1 AND state IN ('waiting', 'running') AND run_at < now() + interval '30 seconds'`;
  while ((await database.query(due, [user])).rowCount) await sleep(200);
}

export async function stopServer() {
  await database.end();
  server.kill();
  await once(server, "exit");
  rmSync(scratch, { recursive: true, maxRetries: 10 });
}
