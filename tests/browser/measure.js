// Times the dashboard routes for a user with 500 skills: alone, and then among many other users.

import { largeLibrary, runAs } from "./support/libraries.js";
import { api, database, stopServer } from "./support/server.js";

const [OTHER_USERS, SKILLS_EACH, REPEATS] = [5000, 10, 21];
const ROUTES = ["skill-tree", "timeline", "statistics", "profile", "overview", "titles", "skills/fix-weekly-logs"];

const OF_SKILL = "skill_id IN (TABLE copied)";
const OF_TASK = `IN (SELECT atom_id FROM skill_trajectory_links WHERE ${OF_SKILL})`;
/** The rows that every other user gets a copy of. */
const COPIED = {
  user_skills: "id IN (TABLE copied)",
  skill_versions: OF_SKILL,
  skill_trials: OF_SKILL,
  skill_evolution_events: OF_SKILL,
  skill_uses: OF_SKILL,
  skill_rules: OF_SKILL,
  evolution_trajectories: `id ${OF_TASK}`,
  atoms: `id ${OF_TASK}`,
  rule_evidence: `atom_id ${OF_TASK}`,
  skill_trajectory_links: OF_SKILL,
};

async function addOtherUsers() {
  await database.query(`SET session_replication_role = replica;
    CREATE TEMPORARY TABLE copied AS SELECT id FROM user_skills ORDER BY name LIMIT ${SKILLS_EACH};
    CREATE TEMPORARY TABLE others AS SELECT gen_random_uuid() AS other FROM generate_series(1, ${OTHER_USERS});
    INSERT INTO user_evolution_config (user_id, external_id) SELECT other, other FROM others`);
  for (const [table, condition] of Object.entries(COPIED)) {
    const { fields } = await database.query(`TABLE ${table} LIMIT 0`);
    const columns = fields.slice(1).map(({ name }) => name);
    await database.query(`INSERT INTO ${table} OVERRIDING SYSTEM VALUE
      SELECT other, ${columns} FROM others, (SELECT * FROM ${table} WHERE ${condition}) own ORDER BY other`);
  }
}

async function medianMillis() {
  await database.query("VACUUM ANALYZE");
  /** @type {Record<string, number>} */
  const medians = {};
  for (const route of ROUTES) {
    const times = [];
    while (times.length < REPEATS) {
      const start = performance.now();
      await api("large", "GET", `/dashboard/${route}`);
      times.push(performance.now() - start);
    }
    medians[route] = Math.round(times.sort((left, right) => left - right)[REPEATS >> 1]);
  }
  return medians;
}

try {
  await largeLibrary("large");
  await runAs("large", "evidence.sql");
  const alone = await medianMillis();
  await addOtherUsers();
  console.table({ alone, [`among ${OTHER_USERS} users`]: await medianMillis() });
} finally {
  await stopServer();
}
