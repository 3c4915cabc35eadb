// Small scenes for hosting.rs, in one bundle. A test sets the global CASE to choose one.
import * as ecs from '@dcl/sdk/ecs'
import { Quaternion, Vector3 } from '@dcl/sdk/math'
import ReactEcs, { ReactEcsRenderer, UiEntity } from '@dcl/sdk/react-ecs'
import { movePlayerTo } from '~system/RestrictedActions'
import { playCases } from './play'

declare const CASE: string

const { engine, Transform } = ecs

function cube(x: number, z: number, parent?: ecs.Entity) {
  const entity = engine.addEntity()
  Transform.create(entity, { position: Vector3.create(x, 1, z), parent })
  ecs.MeshRenderer.setBox(entity)
  return entity
}

const cases: Record<string, () => unknown> = {
  ...playCases,
  throws() {
    cube(8, 8)
    console.error(new Error('only logged'))
    throw new Error('half made')
  },
  async rejects() {
    await new Promise<void>((done) => setTimeout(done, 50))
    throw new Error('half made')
  },
  warns() {
    ReactEcsRenderer.setUiRenderer(() => [1, 2].map(() => ReactEcs.createElement(UiEntity, {})))
  },
  crowds() {
    for (let n = 0; n < 8000; n++) ecs.Material.setPbrMaterial(cube(8, 8), { metallic: 0, roughness: n / 8000 })
  },
  async carries() {
    console.log(await movePlayerTo({ newRelativePosition: Vector3.create(12, 0, 3) }))
    cube(0, 0, engine.PlayerEntity)
  },
  /** Each hop starts from where the scene has heard that the cube is, though it writes the Transform in every frame. */
  hops() {
    const hopper = cube(1, 8)
    let frame = 0
    engine.addSystem(() => {
      const transform = Transform.getMutable(hopper)
      const from = Vector3.clone(transform.position)
      if (frame % 20 === 0) ecs.Tween.setMove(hopper, from, Vector3.add(from, Vector3.create(2, 0, 0)), 300)
      transform.rotation = Quaternion.fromEulerDegrees(0, frame++, 0)
    })
  },
  idles() {
    cube(8, 8)
    console.log(...[ecs.Material, Transform].map((it) => Array.isArray(it.getCrdtUpdates())))
  },
  /** It logs the players that it is told of, and makes a cube that moves once. */
  greets() {
    for (const [, { address }] of engine.getEntitiesWith(ecs.PlayerIdentityData)) console.log(address)
    ecs.Tween.setMove(cube(2, 8), Vector3.create(2, 1, 8), Vector3.create(6, 1, 8), 100)
  }
}

export const main = () => cases[CASE]()
