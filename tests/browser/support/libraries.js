// Users with something to look at.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, api, database, run, settle } from "./server.js";

export const EVALUATED = "cut-tidepool-release";
export const PURGE = [
  "user: No, don't leave the old pages cached, purge the cache after the upload.",
  "run: make purge",
];

/** @param {string} user @param {string} id @param {string[]} lines Each starts with `user:`, `assistant:` or `run:`. */
function submit(user, id, lines, daysAgo = 0) {
  const messages = lines.flatMap((line) => {
    const [role, content] = line.split(/: (.*)/);
    const call = { id: "call", function: { name: "bash", arguments: JSON.stringify({ command: content }) } };
    return role === "run"
      ? [
          { role: "assistant", tool_calls: [call] },
          { role: "tool", content: "ok" },
        ]
      : [{ role, content }];
  });
  const created_at = new Date(Date.now() - daysAgo * 86_400_000);
  return api(user, "POST", "/trajectory/submit", { conversation_id: id, messages, ended: true, created_at });
}

/** Learns deployments, and gives their skill's name. @param {string} user @param {number[]} rounds @param {string[]} more */
export async function deploy(user, rounds, more = []) {
  const requests = ["Please deploy the website to staging", "Can you deploy the latest website build to staging"];
  for (const round of rounds) {
    const opening = [`user: ${requests[round % 2]} for round ${round}.`, "run: make build", "run: make upload"];
    await submit(user, `deploy/${round}`, [...opening, "assistant: It is deployed.", ...more, "user: Great, thanks."]);
  }
  await settle(user);
  /** @type {Page<Api["ListedSkill"]>} */
  const { items } = await api(user, "GET", "/skills?q=make upload");
  return items[0].name;
}

/** Asks for shorter answers, and lets the soul take that in. @param {string} user @param {number} from @param {number} times */
export async function askForBrevity(user, from, times) {
  for (let round = from; round < from + times; round++) {
    const question = [`user: Why does build ${round} fail?`, "assistant: There are many possible reasons."];
    await submit(user, `brief-${round}`, [
      ...question,
      "user: Too long. Please give me shorter answers.",
      "assistant: A typo.",
    ]);
    await api(user, "POST", "/soul/extract-facets", { session_id: `brief-${round}` });
    await api(user, "POST", "/soul/update-matrix");
  }
  await settle(user);
  await api(user, "POST", "/soul/evolve-soul");
  const age = `UPDATE evolution_snapshots SET created_at = created_at - interval '3 days' WHERE user_id = $1`;
  const { uuid } = await api(user, "GET", "/user");
  await database.query(age, [uuid]);
  await database.query("UPDATE soul_moves SET moved_at = moved_at - interval '3 days' WHERE user_id = $1", [uuid]);
}

/** The example conversations, with a trial, a frozen skill, eval results, a soul and a month of use. @param {string} user */
export async function examples(user) {
  await run(user, "ingest", join(ROOT, "seeds/conversations"));
  await settle(user);
  await deploy(user, [0, 1]);
  await deploy(user, [2, 3], PURGE);
  await askForBrevity(user, 0, 6);
  await api(user, "POST", "/skills/clean-csv-exports/freeze");
  const suite = JSON.parse(readFileSync(join(ROOT, `seeds/evals/${EVALUATED}.json`), "utf8"));
  await api(user, "PUT", `/skills/${EVALUATED}/evals`, suite);
  await run(user, "evals", "run", EVALUATED, "--repeats", "1", "--runner", "sh -c 'cat skills/*/SKILL.md; echo Done.'");
  await runAs(user, "month-of-use.sql");
}

/** 500 skills in every state. @param {string} user */
export async function largeLibrary(user) {
  await runAs(user, "large-library.sql");
  await runAs(user, "month-of-use.sql");
}

/** @param {string} user @param {string} file */
export async function runAs(user, file) {
  const { uuid } = await api(user, "GET", "/user");
  const statements = readFileSync(new URL(file, import.meta.url), "utf8");
  await database.query(`SET LOCAL ROLE skillmill_app; SET LOCAL skillmill.user_id = '${uuid}'; ${statements}`);
}

/** The address of every page that has something of the user's to show. @param {string} user */
export async function pagesOf(user) {
  const pages = ["home", "tree", "timeline", "statistics", "profile", "library", "soul", "upload", "admin"];
  const [onTrial] = (await api(user, "GET", "/skills?state=staging")).items;
  if (!onTrial) return pages;
  const [baby] = (await api(user, "GET", "/skills?state=baby")).items;
  pages.push(...["overview", "sources", "editor", "history", "release"].map((tab) => `skill/${onTrial.name}/${tab}`));
  pages.push(`skill/${baby.name}`);
  return onTrial.conversations ? [...pages, `skill/${EVALUATED}/release`, "conversation/deploy%2F2?message=6"] : pages;
}
