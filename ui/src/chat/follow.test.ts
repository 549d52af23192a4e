import { expect, onTestFinished, test, vi } from "vitest";
import { follow } from "./follow";
import { Transcript } from "./transcript";

test("a heartbeat keeps a stream, and one that goes silent is reported and rejoined after its last event", async () => {
  const streams: { address: string; send: (text: string) => void }[] = [];
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  vi.stubGlobal("fetch", (address: string, { signal }: RequestInit) => {
    if (!address.includes("/events")) return Promise.resolve(Response.json({ seq: 7 }));
    const body = new ReadableStream<Uint8Array>({
      start(controller) {
        streams.push({ address, send: (text) => controller.enqueue(new TextEncoder().encode(text)) });
        signal?.addEventListener("abort", () => controller.error(signal.reason));
      },
    });
    return Promise.resolve(new Response(body));
  });
  const following = new AbortController();
  onTestFinished(() => {
    following.abort();
    vi.useRealTimers();
    vi.unstubAllGlobals();
  });
  const lost: boolean[] = [];
  void follow(
    "thr",
    new Transcript(),
    following.signal,
    vi.fn(),
    (change) => "lost" in change && lost.push(change.lost!),
  );

  await vi.waitFor(() => expect(streams).toHaveLength(1));
  streams[0]!.send('data: {"type":"run_waiting","run":"r","seq":7}\n\n');
  for (let beats = 0; beats < 5; beats++) {
    await vi.advanceTimersByTimeAsync(15_000);
    streams[0]!.send(":\n\n");
  }
  expect(lost).toEqual([false]);

  await vi.advanceTimersByTimeAsync(40_000);
  await vi.waitFor(() => expect(lost).toEqual([false, true, false]));
  expect(streams[1]?.address).toBe("/api/v1/threads/thr/events?after=7");
});
