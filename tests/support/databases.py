"""A look behind a store, at its tables."""

import contextlib
import sqlite3

import psycopg


def connect(place):
    if "://" in str(place):
        return psycopg.connect(place, autocommit=True)
    return contextlib.closing(sqlite3.connect(place, isolation_level=None))


def execute(place, sql):
    with connect(place) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else []
