// A scene for Metes's tests. It logs what it learns of players, and lets two things stray.
import * as ecs from '@dcl/sdk/ecs'
import { AvatarEmoteCommand, EasingFunction, MeshRenderer, Transform, Tween, TweenSequence, engine } from '@dcl/sdk/ecs'
import { Vector3 } from '@dcl/sdk/math'
import { getPlayer, onEnterScene, onLeaveScene } from '@dcl/sdk/players'

function cube(x: number, z: number) {
  const entity = engine.addEntity()
  Transform.create(entity, { position: Vector3.create(x, 1, z) })
  MeshRenderer.setBox(entity)
  return entity
}

function watchPlayers() {
  onEnterScene(({ name, userId, entity, isGuest, position }) => {
    console.log(`enter ${name} ${userId} as ${entity}, guest ${isGuest}, at x ${position?.x}`)
    AvatarEmoteCommand.onChange(entity, (emote) => emote && console.log(`emote ${name} ${emote.emoteUrn}`))
  })
  onLeaveScene((userId) => console.log(`leave ${userId}`))

  let last = ''
  engine.addSystem(() => {
    const player = getPlayer({ userId: '0xab' })
    const now = player ? `0xab is at x ${player.position?.x} in [${player.wearables}]` : ''
    if (now && now !== last) console.log(now)
    last = now
  })
}

/** It walks north at 4 m/s, off the land after about 6 s. */
function addStray() {
  const stray = cube(2, 8)
  engine.addSystem((dt) => void (Transform.getMutable(stray).position.z += 4 * dt))
}

/** Its second leg goes into the notch, and its third comes back. */
function addFerry() {
  const ferry = cube(8, 24)
  const stops = [Vector3.create(8, 1, 24), Vector3.create(24, 1, 24), Vector3.create(24, 1, 10), Vector3.create(8, 1, 10)]
  const [first, ...sequence] = stops.slice(1).map((end, index) => ({
    mode: Tween.Mode.Move({ start: stops[index], end }),
    duration: 1000,
    easingFunction: EasingFunction.EF_EASESINE
  }))
  Tween.create(ferry, first)
  TweenSequence.create(ferry, { sequence })

  engine.addSystem(() => {
    if (ecs.tweenSystem.tweenCompleted(ferry)) {
      const { x, z } = Transform.get(ferry).position
      console.log(`ferry at ${x},${z}`)
    }
  })
}

function watchHost() {
  const model = engine.addEntity()
  ecs.GltfContainer.create(model, { src: 'models/absent.glb' })
  ecs.GltfContainerLoadingState.onChange(model, (state) => {
    if (state?.currentState === ecs.LoadingState.FINISHED_WITH_ERROR) console.log('model not found')
  })
  const canvas = ecs.UiCanvasInformation.get(engine.RootEntity)
  const camera = Transform.get(engine.CameraEntity).position
  const mode = ecs.CameraMode.get(engine.CameraEntity).mode
  const frame = ecs.EngineInfo.get(engine.RootEntity).frameNumber
  const preview = ecs.RealmInfo.get(engine.RootEntity).isPreview
  console.log(`canvas ${canvas.width}x${canvas.height}, camera ${camera.x} in mode ${mode}, frame ${frame}, preview ${preview}`)
}

export function main() {
  addStray()
  addFerry()
  watchHost()
  watchPlayers()
}
