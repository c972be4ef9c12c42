"""Fills a database by copying rows that the product wrote, where learning them all would take hours."""

from psycopg import sql

from product import Home

USER_TABLES = """SELECT c.relname, array_agg(a.attname::text ORDER BY a.attnum)
    FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    WHERE c.relforcerowsecurity AND c.relnamespace = 'public'::regnamespace AND a.attgenerated = ''
        AND c.relname NOT IN ('api_tokens', 'embedding_cache')
    GROUP BY c.relname HAVING bool_or(a.attname = 'user_id')"""


def copy_rows(home: Home, table: str, columns: list[str], numbers: range, changes: dict[str, str], where: str) -> None:
    values = ", ".join(changes.get(column, sql.Identifier(column).as_string()) for column in columns)
    names = sql.SQL(", ").join(map(sql.Identifier, columns)).as_string()
    source = f"generate_series({numbers.start}, {numbers.stop - 1}) copy, {table} WHERE {where} ORDER BY copy"
    with home.database.transaction():
        # The tables are copied in any order, and every key that they refer to is there in the end.
        home.database.execute("SET LOCAL session_replication_role = replica")
        home.database.execute(
            f"INSERT INTO {table} ({names}) OVERRIDING SYSTEM VALUE SELECT {values} FROM {source}".encode()
        )


def copy_user(home: Home, numbers: range) -> None:
    """Gives `user-N` all that `me` has."""
    original = home.value("SELECT user_id FROM user_evolution_config WHERE external_id = 'me'")
    changes = {"user_id": "md5(copy::text)::uuid", "external_id": "'user-' || copy"}
    for table, columns in home.database.execute(USER_TABLES).fetchall():
        copy_rows(home, table, columns, numbers, changes, f"user_id = '{original}'")
    settle(home)


def copy_atoms(home: Home, numbers: range, total: int) -> None:
    """Multiplies the atoms that learning gave, each copy further on in its conversation, and keeps `total`."""
    tables: dict[str, list[str]] = dict(home.database.execute(USER_TABLES).fetchall())
    home.database.execute("CREATE TEMP TABLE IF NOT EXISTS originals AS SELECT id FROM atoms")
    changes = {name: f"{name} + copy * 1000" for name in ("start_message", "end_message")}
    changes |= {name: f"md5(copy::text || {name}::text)::uuid" for name in ("id", "atom_id")}
    for table, column in [("atoms", "id"), ("atom_sketches", "atom_id")]:
        copy_rows(home, table, tables[table], numbers, changes, f"{column} IN (SELECT id FROM originals)")
    surplus = "SELECT id FROM atoms ORDER BY start_message OFFSET %s"
    home.database.execute(f"DELETE FROM atoms WHERE id IN ({surplus})", (total,))
    settle(home)


def add_versions(home: Home, name: str, count: int) -> None:
    """Each is the skill's first version with another last line."""
    add = """WITH served AS (UPDATE user_skills SET version = %s WHERE name = %s RETURNING id, version)
        INSERT INTO skill_versions (user_id, skill_id, version, parent, source, files, message)
        SELECT user_id, skill_id, n, n - 1, 'edited',
            files || jsonb_build_object('SKILL.md', (files ->> 'SKILL.md') || 'Note ' || n), 'Edit'
        FROM served JOIN skill_versions first ON (skill_id, first.version) = (id, 1),
            generate_series(2, served.version) n
        ON CONFLICT DO NOTHING"""
    home.database.execute(add, (count, name))


def settle(home: Home) -> None:
    """What PostgreSQL would have done by itself while that much data came in."""
    home.database.execute("VACUUM ANALYZE")
    home.database.execute("CHECKPOINT")
