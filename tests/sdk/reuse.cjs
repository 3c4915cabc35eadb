// A scene that is bundled twice, with an older @dcl/ecs and the current one. When a player has left it makes an
// entity of its own, which the older one would give the id of the next player.
const { Engine } = require('@dcl/ecs/dist-cjs')
const components = require('@dcl/ecs/dist-cjs/components')
// @ts-expect-error: the host supplies it.
const host = require('~system/EngineApi')

const engine = Engine()
const Transform = components.Transform(engine)
const MeshRenderer = components.MeshRenderer(engine)
const Identity = components.PlayerIdentityData(engine)

const deliver = (/** @type {{ data: Uint8Array[] }} */ { data }) => data.forEach((batch) => transport.onmessage?.(batch))
/** @type {import('@dcl/ecs/dist-cjs').Transport} */
const transport = { type: 'renderer', filter: () => true, send: async (data) => deliver(await host.crdtSendToRenderer({ data })) }
engine.addTransport(transport)

let frame = 0
let own = engine.addEntity()
engine.addSystem(() => {
  if (frame === 8) engine.removeEntity(own)
  if (frame === 10) {
    own = engine.addEntity()
    Transform.create(own, { position: { x: 3, y: 1, z: 3 } })
    MeshRenderer.setBox(own)
  }
  if (frame++ === 25) {
    const first = [...engine.getEntitiesWith(Identity)].filter(([entity]) => (entity & 0xffff) === 32)
    console.log(`own ${own} at ${Transform.getOrNull(own)?.position.x}; number 32: ${first.map(([id, { address }]) => `${id} ${address}`)}`)
  }
})

exports.onStart = async () => deliver(await host.crdtGetState({}))
exports.onUpdate = (/** @type {number} */ dt) => engine.update(dt)
