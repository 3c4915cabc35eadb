// Applies CRDT batches of the given length from standard input, and prints each one's time and the final positions.
const { buffer } = require('node:stream/consumers')
const { Engine } = require('../../tests/sdk/node_modules/@dcl/ecs/dist-cjs')
const components = require('../../tests/sdk/node_modules/@dcl/ecs/dist-cjs/components')

/** @param {number} batchLength */
async function main(batchLength) {
  const engine = Engine()
  const Transform = components.Transform(engine)
  /** @type {import('../../tests/sdk/node_modules/@dcl/ecs/dist-cjs').Transport} */
  const transport = { type: 'renderer', filter: () => false, send: async () => {} }
  engine.addTransport(transport)

  const bytes = await buffer(process.stdin)
  /** @type {number[]} */
  const milliseconds = []
  for (let start = 0; start < bytes.length; start += batchLength) {
    const batch = new Uint8Array(bytes.subarray(start, start + batchLength))
    const before = process.hrtime.bigint()
    transport.onmessage?.(batch)
    await engine.update(0)
    milliseconds.push(Number(process.hrtime.bigint() - before) / 1e6)
  }
  const xs = [...engine.getEntitiesWith(Transform)].sort(([a], [b]) => a - b).map(([, { position }]) => position.x)
  console.log(JSON.stringify({ milliseconds, xs }))
}

main(Number(process.argv[2]))
