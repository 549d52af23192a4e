// @ts-check
// Runs each JSON line of standard input, bare or under a warm
// @anthropic-ai/sandbox-runtime, and prints the milliseconds that it took.
import { SandboxManager } from '@anthropic-ai/sandbox-runtime'
import { execFile } from 'node:child_process'
import { createInterface } from 'node:readline'
import { promisify } from 'node:util'

const run = promisify(execFile)

await SandboxManager.initialize({
  network: { allowedDomains: [], deniedDomains: [] },
  filesystem: { denyRead: [], allowWrite: ['.'], denyWrite: [] },
})
for await (const line of createInterface({ input: process.stdin })) {
  /** @type {{command: string[], sandboxed: boolean}} */
  const { command, sandboxed } = JSON.parse(line)
  const began = performance.now()
  const { stdout } = sandboxed
    ? await run('/bin/sh', ['-c', await SandboxManager.wrapWithSandbox(command.join(' '))])
    : await run(command[0], command.slice(1))
  if (sandboxed) SandboxManager.cleanupAfterCommand()
  if (stdout !== '42\n') throw new Error(`${command} printed ${stdout}`)
  console.log(performance.now() - began)
}
await SandboxManager.reset()
