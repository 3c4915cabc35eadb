// Small scenes for input.rs and multiplayer.rs, in one bundle. A test sets the global CASE to choose one.
import * as ecs from '@dcl/sdk/ecs'
import { Quaternion, Vector3 } from '@dcl/sdk/math'
import { MessageBus } from '@dcl/sdk/message-bus'
import { syncEntity } from '@dcl/sdk/network'
import ReactEcs, { Button, Dropdown, Input, Label, ReactEcsRenderer, UiEntity } from '@dcl/sdk/react-ecs'
import { test } from '@dcl/sdk/testing'

declare const CASE: string

const { engine, inputSystem, pointerEventsSystem, InputAction, PointerEventType, Transform } = ecs
const element = ReactEcs.createElement
const logs = (text: string) => () => console.log(text)

function solid(x: number, z: number) {
  const entity = engine.addEntity()
  Transform.create(entity, { position: Vector3.create(x, 1, z) })
  ecs.MeshCollider.setBox(entity)
  return entity
}

function onKey(action: ecs.InputAction, callback: () => void) {
  engine.addSystem(() => void (inputSystem.isTriggered(action, PointerEventType.PET_DOWN) && callback()))
}

const cases: Record<string, () => unknown> = {
  pointer() {
    const entity = solid(8, 12)
    const opts = { button: InputAction.IA_PRIMARY, hoverText: 'Open', maxDistance: 5 }
    pointerEventsSystem.onPointerHoverLeave({ entity }, logs('leave'))
    pointerEventsSystem.onPointerUp({ entity, opts }, logs('up'))
    pointerEventsSystem.onPointerDown({ entity, opts }, ({ hit }) => console.log('down', hit?.entityId === entity, hit?.position?.z.toFixed(2)))
    pointerEventsSystem.onPointerHoverEnter({ entity }, logs('enter'))
  },
  proximity() {
    const entity = solid(8, 12)
    pointerEventsSystem.onProximityEnter({ entity }, logs('near'))
    pointerEventsSystem.onProximityLeave({ entity }, logs('far'))
    pointerEventsSystem.onProximityDown({ entity, opts: { button: InputAction.IA_PRIMARY } }, logs('used'))
  },
  /** The target of the press is gone before the release. */
  vanishes() {
    const entity = solid(8, 12)
    pointerEventsSystem.onPointerDown({ entity }, () => void engine.removeEntity(entity))
    cases.keys()
  },
  keys() {
    let before = ''
    engine.addSystem(() => {
      const now = Array.from({ length: 15 }, (_, action) => action).filter(inputSystem.isPressed).join()
      if (now !== before) console.log(`[${(before = now)}]`)
    })
  },
  cursor() {
    ecs.PointerLock.onChange(engine.CameraEntity, (lock) => console.log('locked', lock?.isPointerLocked))
    ecs.PrimaryPointerInfo.onChange(engine.RootEntity, (info) => console.log(info?.screenCoordinates?.x, info?.screenDelta?.x, info?.worldRayDirection?.x))
    onKey(InputAction.IA_SECONDARY, () => void (ecs.PointerLock.getMutable(engine.CameraEntity).isPointerLocked = false))
  },
  ui() {
    const mouse = { onMouseLeave: logs('leave'), onMouseUp: logs('up'), onMouseDown: logs('down'), onMouseEnter: logs('enter') }
    const field = { onChange: (text: string) => console.log('typed', text), onSubmit: (text: string) => console.log('submitted', text) }
    ReactEcsRenderer.setUiRenderer(() =>
      element(
        UiEntity,
        {},
        element(UiEntity, mouse, element(Label, { value: 'Build' })),
        element(Input, { placeholder: 'Name', ...field }),
        element(Dropdown, { options: ['Red', 'Blue'], onChange: (index: number) => console.log('chose', index) }),
        element(UiEntity, { uiText: { value: 'Jump' }, uiInputBinding: { actions: [InputAction.IA_JUMP] } }),
        element(UiEntity, { uiTransform: { display: 'none' } }, element(Button, { value: 'Hidden', ...mouse })),
        element(Input, { placeholder: 'Disabled', disabled: true })
      )
    )
    onKey(InputAction.IA_JUMP, logs('jumped'))
  },
  preloads() {
    const entity = engine.addEntity()
    ecs.AssetLoad.create(entity, { assets: ['house.glb', 'Sign.png', 'broken.glb', 'none.glb', 'none.mp3', 'house.glb'] })
    ecs.assetLoadLoadingStateSystem.registerAssetLoadLoadingStateEntity(entity, (it) => console.log(it.asset, it.currentState))
  },
  /** E moves the shared cube, F makes another, and the space bar greets. */
  shares() {
    const [cube, bus] = [solid(2, 2), new MessageBus()]
    syncEntity(cube, [Transform.componentId], 1)
    onKey(InputAction.IA_PRIMARY, () => void Transform.getMutable(cube).position.x++)
    onKey(InputAction.IA_SECONDARY, () => syncEntity(solid(9, 9), [Transform.componentId]))
    onKey(InputAction.IA_JUMP, () => bus.emit('greet', { word: 'olá' }))
    bus.on('greet', ({ word }, sender) => console.log(word, sender))
  }
}

if (CASE === 'tests') {
  test('moves the camera', (helpers) => helpers.setCameraTransform({ position: Vector3.create(1, 2, 3), rotation: Quaternion.create(0, 1, 0, 0) }))
  test('fails', () => {
    throw new Error('on purpose')
  })
  test('never ends', () => new Promise(() => {}))
}

export const main = () => cases[CASE]?.()
