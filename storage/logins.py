"""Logins to Discord's gateway. Over 1,000 in a day, and Discord resets the bot's token.

They are counted here so that the count outlives a crash, and covers every process.
"""

from datetime import datetime, timedelta

import sqlalchemy as sa

from storage.database import Database
from storage.ownership import lock_number
from storage.schema import logins

FREE_A_DAY = 200
_THEN_EVERY = timedelta(minutes=2)
"""Which allows 720 more."""


class LoginRepository:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def take(self, account: str, now: datetime, least_gap: timedelta) -> timedelta | None:
        """Count a login and return None, or else say how long to wait for one."""
        own, at = logins.c.account == account, logins.c.logged_in_at
        async with self._database.begin() as connection:
            if self._database.is_shared:
                await connection.execute(
                    sa.select(sa.func.pg_advisory_xact_lock(lock_number(account)))
                )
            await connection.execute(logins.delete().where(own, at < now - timedelta(days=1)))
            found = await connection.execute(sa.select(sa.func.count(), sa.func.max(at)).where(own))
            count, latest = found.one()
            gap = _THEN_EVERY if count >= FREE_A_DAY else least_gap
            if latest and abs(now - latest) <= gap:
                wait: timedelta = latest + gap - now
                return wait
            await connection.execute(logins.insert().values(account=account, logged_in_at=now))
        return None
