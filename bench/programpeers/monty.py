"""The jobs of main.go on pydantic's code mode, with a scripted model: durable on DBOS and SQLite, or in memory."""

import asyncio
import json
import sys

from dbos import DBOS, SetWorkflowID
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, RunContext
from pydantic_ai.capabilities import HandleDeferredToolCalls
from pydantic_ai.durable_exec.dbos import DBOSDurability
from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import AgentInfo, FunctionModel
from pydantic_ai_harness import CodeMode

storage, job, calls = sys.argv[1:]
durable = storage == "dbos"


def say(*words: object) -> None:
    print(*words, flush=True)


def reply(messages: list[ModelMessage], _info: AgentInfo) -> ModelResponse:
    last = messages[-1].parts[-1]
    if len(messages) > 1:
        say("told", json.dumps(last.content, default=str))
        return ModelResponse([TextPart("Done.")])
    code = f"total = 0\nfor n in range({last.content}):\n    total += (await act(n=n))['n']\ntotal"
    return ModelResponse([ToolCallPart("run_code", {"code": code})])


async def approve(_context: RunContext, requests: DeferredToolRequests) -> DeferredToolResults:
    say("round", len(requests.approvals))
    return requests.build_results(approve_all=True)


capabilities = [CodeMode(tools=["act"], max_tool_calls=100_000, resource_limits={"max_suspensions": 1_000_000})]
if job == "approvals":
    capabilities.append(HandleDeferredToolCalls(handler=approve))
if durable:
    DBOS(config={"name": "bench", "system_database_url": "sqlite:///dbos.sqlite", "enable_otlp": False})
    capabilities.append(DBOSDurability())
agent = Agent(FunctionModel(reply), name="bench", capabilities=capabilities)


async def perform(n: int) -> dict[str, int]:
    say("acted", n)
    if job == "kill" and n == 2:
        await asyncio.sleep(60)
    return {"n": n}


async def run(size: int) -> str:
    return (await agent.run(str(size))).output


if durable:  # DBOS records a function tool only if it is made a step.
    perform = DBOS.step()(perform)
    run = DBOS.workflow()(run)


@agent.tool_plain(requires_approval=job == "approvals")
async def act(n: int) -> dict[str, int]:
    """Acts on one item."""
    return await perform(n)


async def main() -> None:
    if job in ("reads", "writes"):
        await run(100)
    say("ready")
    sys.stdin.readline()
    if durable:
        with SetWorkflowID("job"):
            await run(int(calls))
    else:
        await run(int(calls))
    say("done")
    sys.stdin.read()


if durable:
    DBOS.launch()
asyncio.run(main())
