"""The durable-steps job on LangGraph with its PostgreSQL checkpointer.

Started by BenchmarkDurableSteps in internal/campaign. It prints "ready", waits
for a line on standard input, does its runs and prints the seconds of each.
"""

import asyncio
import json
import sys
import time
import uuid

import httpx
from langchain.agents import create_agent
from langchain_anthropic import ChatAnthropic
from langchain_core.tools import tool
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool


async def main(server: str, database: str, runs: int, at_once: int) -> None:
    http = httpx.AsyncClient(base_url=server, timeout=120)

    @tool
    async def look(key: str) -> str:
        """A tool."""
        return (await http.get(f"/look/{key}")).text

    model = ChatAnthropic(model="claude-sonnet-5-6", base_url=server, api_key="not-a-real-key", max_tokens=4096, streaming=True)
    options = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    async with AsyncConnectionPool(database, max_size=16, kwargs=options, open=False) as pool:
        await AsyncPostgresSaver(pool).setup()
        # A saver serialises its writes behind one lock, so each worker gets its own.
        agents = [create_agent(model, [look], system_prompt="Desk.", checkpointer=AsyncPostgresSaver(pool)) for _ in range(at_once)]
        seconds: list[float] = []

        async def work(worker: int, count: int) -> None:
            for _ in range(count):
                began = time.perf_counter()
                config = {"configurable": {"thread_id": str(uuid.uuid4())}, "recursion_limit": 100}
                # "sync" stores each step before the next begins, as werk does.
                state = await agents[worker].ainvoke({"messages": [("user", "Go.")]}, config, durability="sync")
                assert state["messages"][-1].text == "Done."
                seconds.append(time.perf_counter() - began)

        await work(0, 1)
        seconds.clear()
        print("ready", flush=True)
        await asyncio.to_thread(sys.stdin.readline)
        cpu = time.process_time()
        await asyncio.gather(*(work(worker, runs // at_once) for worker in range(at_once)))
        print(json.dumps({"seconds": seconds, "cpu": time.process_time() - cpu}), flush=True)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])))
