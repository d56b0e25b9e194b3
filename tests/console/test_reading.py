"""The calls that the console's pages are made from: the tail, SQL, tables, tiers, and the cluster."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from tests.console.client import Api
from tests.console.tiered import fill_tiers
from tests.support.raw import wait_until

SPREAD = "(id INT) WITH ('bucket.num' = '3', 'bucket.key' = 'id')"


def ids(answer):
    return sorted(record["row"]["id"] for record in answer["records"])


def test_a_cursor_gives_each_record_once_and_takes_in_new_partitions(api, create):
    table = create("(id INT, day STRING) PARTITIONED BY (day) WITH ('bucket.num' = '3', 'bucket.key' = 'id')")
    cursor, seen = api.post(f"{table}/tail", {"from": "latest"})["cursor"], []
    for first, day in ((0, "a"), (50, "b")):
        api.post(f"{table}/rows", [{"id": first + i, "day": day} for i in range(50)])
        for expected in [7] * 7 + [1, 0]:
            answer = api.post(f"{table}/tail", {"cursor": cursor, "limit": 7})
            assert [record["partition"] for record in answer["records"]] == [day] * expected
            cursor, seen = answer["cursor"], seen + ids(answer)
    assert sorted(seen) == list(range(100))
    assert ids(api.post(f"{table}/tail", {"partition": "b"})) == list(range(50, 100))


def test_a_tail_starts_where_it_is_told_or_keeps_the_newest(api, create):
    table = create(SPREAD)
    api.post(f"{table}/rows", [{"id": i} for i in range(90)])
    assert ids(api.post(f"{table}/tail", {"from": "1h"})) == list(range(90))
    assert ids(api.post(f"{table}/tail", {"from": "latest"})) == []
    newest = api.post(f"{table}/tail", {"newest": True, "limit": 10})
    assert (len(newest["records"]), newest["skipped"]) == (10, 80) and 89 in ids(newest)
    assert ids(api.post(f"{table}/tail", {"cursor": newest["cursor"]})) == []

    assert "from: 'soon'" in api.post(f"{table}/tail", {"from": "soon"}, status=400)
    assert "limit" in api.post(f"{table}/tail", {"limit": 0}, status=400)
    for cursor in (newest["cursor"] + ",1:2", "x"):
        assert "cursor" in api.post(f"{table}/tail", {"cursor": cursor}, status=400)
    assert "cursor" in api.post(f"{create(SPREAD)}/tail", {"cursor": newest["cursor"]}, status=400)


def test_a_tail_waits_for_a_change(api, create):
    table = create("(id INT, size INT, PRIMARY KEY (id) NOT ENFORCED)")
    api.post(f"{table}/rows", {"id": 1, "size": 1})
    cursor = api.post(f"{table}/tail", {"from": "latest", "wait_ms": 50})["cursor"]
    with ThreadPoolExecutor(1) as waiter:
        waiting = waiter.submit(api.post, f"{table}/tail", {"cursor": cursor, "wait_ms": 50000})
        api.post(f"{table}/rows", {"id": 1, "size": 2})
        changes = [(each["offset"], each["change"], each["row"]["size"]) for each in waiting.result()["records"]]
    assert changes == [(1, "-U", 1), (2, "+U", 2)]


def test_a_tail_passes_over_what_a_merge_engine_ignored(api, create):
    table = create("(id INT, PRIMARY KEY (id) NOT ENFORCED) WITH ('table.merge-engine' = 'first_row')")
    for _ in range(3):
        api.post(f"{table}/rows", {"id": 1})
    answer = api.post(f"{table}/tail", {})
    end = api.get(f"{table}/buckets")["buckets"][0]["log"]["end"]
    assert ids(answer) == [1] and answer["cursor"].endswith(f":{end}")


def test_a_script_runs_in_order_and_stops_at_a_failure(api):
    script = "CREATE DATABASE shop; USE shop; CREATE TABLE t (a INT); INSERT INTO t VALUES (1), (2); SELECT a, a FROM t"
    answer = api.post("/sql", {"sql": script, "limit": 1})
    *_, inserted, selected = answer["results"]
    assert (answer["database"], inserted["changed_rows"]) == ("shop", 2)
    assert (selected["rows"], selected["truncated"]) == ([[1, 1]], True)
    assert not api.post("/sql", {"sql": "SELECT * FROM shop.t", "limit": 2})["results"][0]["truncated"]

    failing = "INSERT INTO t VALUES (3); SELECT nothing FROM t; INSERT INTO t VALUES (4)"
    assert api.post("/sql", {"sql": failing, "database": "shop"}, status=400).startswith("statement 2")
    assert api.sql("SELECT max(a) FROM t", database="shop") == [[3]]
    assert "shop" in api.post("/sql", {"sql": "CREATE DATABASE shop"}, status=409)
    assert "no statement" in api.post("/sql", {"sql": "-- only this"}, status=400)


def test_a_large_result_is_cut_at_the_size_of_an_answer(api):
    (result,) = api.post("/sql", {"sql": "SELECT repeat('x', 100000) FROM range(200)"})["results"]
    assert result["truncated"] and 80 < len(result["rows"]) < 90


def test_a_statement_ends_when_its_client_goes(start_weir):
    api = Api(start_weir({"weir.sql.max-statements": 1}))

    def is_busy():
        return (
            api.send("POST", "/api/v1/sql", '{"sql": "SELECT 1"}', {"Content-Type": "application/json"}).status != 200
        )

    body = '{"sql": "SELECT max(hash(range)) FROM range(1000000000000000)"}'
    request = (
        f"POST /api/v1/sql HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
    )
    with ExitStack() as connections:
        # A try that meets the probe's own statement is refused, which closes its connection.
        def holds_the_place():
            connection = connections.enter_context(socket.create_connection(("127.0.0.1", api.server.http_port)))
            connection.sendall(request.encode())
            return is_busy()

        wait_until(holds_the_place, "the statement to run")
    wait_until(lambda: not is_busy(), "the statement to end")


def test_a_table_is_described(api, create):
    table = create("""(day STRING, id INT COMMENT 'Who', total DECIMAL(9, 2), PRIMARY KEY (day, id) NOT ENFORCED)
        COMMENT 'Totals' PARTITIONED BY (day)
        WITH ('bucket.num' = '2', 'table.merge-engine' = 'aggregation', 'fields.total.agg' = 'sum')""")
    api.post(f"{table}/rows", [{"day": day, "id": 1, "total": 1} for day in "baa"])
    described = api.get(table)
    wanted = {"kind": "primary_key", "comment": "Totals", "partitions": ["a", "b"], "bucket_count": 4, "lake": None}
    assert described.items() >= wanted.items() and described["options"]["table.merge-engine"] == "aggregation"
    assert [(each["type"], each["nullable"], each["comment"]) for each in described["columns"]][1:] == [
        ("INT", False, "Who"),
        ("DECIMAL(9, 2)", True, None),
    ]
    assert described["columns"][2]["aggregate"] == "sum"
    listed = [each for database in api.get("/tables")["databases"] for each in database["tables"]]
    assert any(described.items() >= each.items() for each in listed)
    assert api.get(f"{table}/buckets")["rows"] == 2
    assert [each["partition"] for each in api.get(f"{table}/buckets?partition=b")["buckets"]] == ["b", "b"]
    api.get(f"{table}/buckets?partition=c", status=404)


def test_the_tiers_are_those_of_the_files(api):
    (bucket,) = fill_tiers(api, "fluss", "tiered")["buckets"]
    assert bucket["log"] == {"start": 0, "end": 2000} and bucket["remote"]["start"] == 0
    assert 0 < bucket["local"]["start"] <= bucket["remote"]["end"] < bucket["local"]["end"] == 2000
    assert api.sql("SELECT count(*) FROM tiered$lake") == [[bucket["lake_end"]]]
    table = api.get("/tables/fluss/tiered")["id"]

    def starts_agree():
        segments = (api.server.data_dir / "tables" / str(table)).rglob("*.log")
        (now,) = api.get("/tables/fluss/tiered/buckets")["buckets"]
        return min(int(segment.stem) for segment in segments) == now["local"]["start"]

    wait_until(starts_agree, "the local log to start at its first segment")
    assert [record["offset"] for record in api.post("/tables/fluss/tiered/tail", {"limit": 2})["records"]] == [0, 1]
    (lake,) = api.get("/tiering")["lake"]
    assert (lake["table"], lake["format"], lake["failure"]) == ("tiered", "paimon", None) and lake["snapshot"]


def test_throughput_counts_a_tables_rows_and_keys(api, create):
    table = create("(id INT, PRIMARY KEY (id) NOT ENFORCED)")
    api.post(f"{table}/rows", [{"id": i} for i in range(25)])
    api.get(f"{table}/rows?id=1")
    counts = api.get("/throughput")["tables"][f"fluss.{table.split('/')[-1]}"]
    assert counts["written_rows"] == 25 and counts["written_bytes"] > 0 and counts["looked_up_keys"] > 0


def test_any_node_answers_for_a_cluster_even_when_a_bucket_has_no_leader(start_cluster):
    cluster = start_cluster(size=2)
    api, table = Api(cluster.serving()[0]), "/tables/fluss/t"
    api.sql("CREATE TABLE t (id INT) WITH ('bucket.num' = '2', 'bucket.key' = 'id', 'table.replication.factor' = '1')")
    api.post(f"{table}/rows", [{"id": i} for i in range(20)])
    whole = api.get(f"{table}/buckets")
    assert whole["rows"] == sum(bucket["local"]["end"] for bucket in whole["buckets"]) == 20
    assert len({bucket["leader"] for bucket in whole["buckets"]}) == 2

    cluster.serving()[1].kill()
    wait_until(lambda: api.get(table)["leaderless_buckets"] == 1, "the node to count as dead")
    state, part = api.get("/cluster"), api.get(f"{table}/buckets")
    assert state["health"] == "red" and sorted(node["alive"] for node in state["nodes"]) == [False, True]
    assert part["rows"] is None and sorted(bucket["log"] is None for bucket in part["buckets"]) == [False, True]
