"""Queries on PostgreSQL, as a role that can reach nothing beyond the database."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from thinkact.core.errors import UsageError
from thinkact.core.extras import require
from thinkact.stores.passwords import masked
from thinkact.tools.tables.engine import SAMPLE_ROWS, Engine, Rejected, Result, Table

_SAMPLED_TABLES = 30
_TABLES = """
SELECT c.oid::regclass::text, c.relkind IN ('r', 'm') AND has_table_privilege(c.oid, 'SELECT'),
       array_agg(ARRAY[quote_ident(attname), format_type(atttypid, NULL)] ORDER BY attnum)
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_attribute ON attrelid = c.oid
WHERE relkind IN ('r', 'm', 'v', 'p') AND NOT relispartition AND attnum > 0 AND NOT attisdropped
  AND nspname !~ '^(pg_|information_schema$)' AND has_schema_privilege(n.oid, 'USAGE')
  AND has_column_privilege(c.oid, attnum, 'SELECT')
GROUP BY c.oid, c.relkind ORDER BY 1
"""
# A query can take on any role that the login is a member of, so each of those counts.
_POWERS = """
WITH mine AS (SELECT * FROM pg_roles WHERE pg_has_role(session_user, oid, 'MEMBER'))
SELECT 'act as the superuser ' || rolname FROM mine WHERE rolsuper
UNION ALL SELECT 'act as ' || rolname FROM mine WHERE rolreplication OR rolname IN (
  'pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program', 'pg_signal_backend')
UNION ALL SELECT DISTINCT 'call ' || proname
FROM mine, pg_proc p JOIN pg_language l ON l.oid = prolang
WHERE has_function_privilege(mine.oid, p.oid, 'EXECUTE') AND (
  probin ~ '(dblink|http|pg_net|aws_s3|aws_lambda)$' AND prorettype != 'void'::regtype
  OR NOT lanpltrusted AND lanispl
  OR lanname = 'internal' AND prosrc ~ '^(be_lo_(im|ex)port|pg_(read_(binary_)?|stat_)file|pg_ls_)'
     AND proname != 'pg_read_file_old' -- open to all, but it refuses all except superusers
  OR probin ~ 'adminpack$')
UNION ALL SELECT 'use the wrapper ' || fdwname FROM mine, pg_foreign_data_wrapper w
WHERE has_foreign_data_wrapper_privilege(mine.oid, w.oid, 'USAGE')
UNION ALL SELECT 'use the server ' || srvname FROM mine, pg_foreign_server s
WHERE has_server_privilege(mine.oid, s.oid, 'USAGE')
UNION ALL SELECT 'read the foreign table ' || relname FROM mine, pg_class c
WHERE relkind = 'f' AND has_any_column_privilege(mine.oid, c.oid, 'SELECT')
LIMIT 1
"""
_REMEDY = """Connect as a role that cannot. To make one:
  CREATE ROLE reader LOGIN PASSWORD '...';
  GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader;
If every role may call the function, as with dblink: REVOKE EXECUTE ON FUNCTION ... FROM PUBLIC;"""


class Postgres(Engine):
    dialect = "PostgreSQL"

    def __init__(self, url: str) -> None:
        self._url = url
        self._db: Any = None

    def tables(self) -> list[Table]:
        try:
            with self._connect(seconds=30) as db:
                found = db.execute(_TABLES).fetchall()
                tables = [Table(name, dict(columns)) for name, _, columns in found]
                for table, (_, is_stored, _) in zip(tables[:_SAMPLED_TABLES], found, strict=False):
                    if is_stored:
                        texts = ", ".join(f"left({name}::text, 80)" for name in table.columns)
                        query = f"SELECT {texts} FROM {table.name} LIMIT {SAMPLE_ROWS}"
                        table.sample = db.execute(query).fetchall()
                return tables
        except Rejected as error:
            raise UsageError(f"PostgreSQL cannot be read: {error}") from None

    @contextmanager
    def select(self, query: str, seconds: float | None) -> Iterator[Result]:
        # The server takes only a single SELECT as the body of a cursor.
        with self._connect(seconds) as self._db, self._db.cursor("answer") as cursor:
            cursor.execute(query)
            yield [column.name for column in cursor.description or ()], cursor

    def cancel(self) -> None:
        if self._db:
            with suppress(require("psycopg", "sql").Error):
                self._db.cancel_safe(timeout=1)

    @contextmanager
    def _connect(self, seconds: float | None) -> Iterator[Any]:
        """A read-only transaction that is never committed."""
        psycopg = require("psycopg", "sql")
        try:
            options = {"connect_timeout": 10} | psycopg.conninfo.conninfo_to_dict(self._url)
            with closing(psycopg.connect(**options | {"client_encoding": "utf8"})) as db:
                db.read_only = True
                db.execute(f"SET statement_timeout = {int((seconds or -1) * 1000 + 1000)}")
                db.execute("SET jit = off")
                if power := db.execute(_POWERS).fetchone():
                    raise Rejected(
                        f"The role {db.info.user!r} can {power[0]}, so a query could reach "
                        f"files or the network. {_REMEDY}"
                    )
                yield db
        except psycopg.Error as error:
            raise Rejected(error.diag.message_primary or masked(str(error), self._url)) from None
