// A scene's end of the wire, on the real @dcl/ecs. It answers each line of JSON with another.
const { createInterface } = require('node:readline')
const { Engine } = require('@dcl/ecs/dist-cjs')
const components = require('@dcl/ecs/dist-cjs/components')

const engine = Engine()
const Transform = components.Transform(engine)
const Identity = components.PlayerIdentityData(engine)
const Base = components.AvatarBase(engine)
const Equipped = components.AvatarEquippedData(engine)
const Emotes = components.AvatarEmoteCommand(engine)

/** @type {number[]} */
let sent = []
/** @type {import('@dcl/ecs/dist-cjs').Transport} */
const transport = {
  type: 'renderer',
  filter: () => true,
  send: async (bytes) => void (sent = sent.concat(...[bytes].flat().map((chunk) => [...chunk])))
}
engine.addTransport(transport)

function view() {
  const entities = new Set([Transform, Identity, Base, Equipped].flatMap((it) => [...engine.getEntitiesWith(it)].map(([id]) => id)))
  return [...entities].sort((a, b) => a - b).map((id) => ({
    id,
    transform: Transform.getOrNull(id),
    identity: Identity.getOrNull(id),
    base: Base.getOrNull(id),
    equipped: Equipped.getOrNull(id),
    emotes: [...Emotes.get(id)].map((emote) => emote.emoteUrn)
  }))
}

async function serve() {
  for await (const line of createInterface({ input: process.stdin })) {
    const { receive, meddle, times } = JSON.parse(line)
    sent = []
    if (receive) {
      transport.onmessage?.(Uint8Array.from(receive))
      await engine.update(0)
    }
    for (let time = 0; time < times; time++) {
      Transform.createOrReplace(meddle, { position: { x: 999, y: time, z: 999 } })
      await engine.update(0)
    }
    console.log(JSON.stringify({ sent, view: view() }))
  }
}

serve()
