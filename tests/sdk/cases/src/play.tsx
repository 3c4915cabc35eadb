// Scenes for play.rs. Each has something wrong that shows only when the guest plays.
import * as ecs from '@dcl/sdk/ecs'
import { Quaternion, Vector3 } from '@dcl/sdk/math'
import { MessageBus } from '@dcl/sdk/message-bus'
import ReactEcs, { Button, Dropdown, Input, ReactEcsRenderer, UiEntity } from '@dcl/sdk/react-ecs'
import { isServer } from '~system/EngineApi'
import { signedFetch } from '~system/SignedFetch'

const { engine, InputAction, pointerEventsSystem, Transform } = ecs

function at(x: number, y: number, z: number, more: Partial<ecs.TransformType> = {}) {
  const entity = engine.addEntity()
  Transform.create(entity, { position: Vector3.create(x, y, z), ...more })
  return entity
}

function box(x: number, y: number, z: number, more: Partial<ecs.TransformType> = {}) {
  const entity = at(x, y, z, more)
  ecs.MeshRenderer.setBox(entity)
  return entity
}

function solid(x: number, y: number, z: number, more: Partial<ecs.TransformType> = {}) {
  const entity = box(x, y, z, more)
  ecs.MeshCollider.setBox(entity)
  return entity
}

function onClick(entity: ecs.Entity, hoverText: string, handler: () => void, maxDistance = 10) {
  pointerEventsSystem.onPointerDown({ entity, opts: { button: InputAction.IA_POINTER, hoverText, maxDistance } }, handler)
  return entity
}

/** A box outside. The log says what made it. */
const stray = (name: string) => console.log(`${box(-20, 1, 8)} ${name}`)

export const playCases: Record<string, () => unknown> = {
  gate() {
    const hinge = at(6, 0, 0.2)
    const gate = solid(1.5, 1, 0, { parent: hinge, scale: Vector3.create(3, 2, 0.1) })
    const [shut, open] = [0, 90].map((degrees) => Quaternion.fromEulerDegrees(0, degrees, 0))
    const opts = { button: InputAction.IA_PRIMARY, hoverText: 'Open' }
    pointerEventsSystem.onPointerDown({ entity: gate, opts }, () => ecs.Tween.setRotate(hinge, shut, open, 2000))
    onClick(solid(3, 1, 3), 'Shut', () => ecs.Tween.setRotate(hinge, shut, shut, 1))
  },
  everything() {
    onClick(solid(2, 9, 2), 'High', () => stray('click'), 1)
    pointerEventsSystem.onPointerHoverLeave({ entity: solid(4, 1, 2) }, () => stray('hover'))
    pointerEventsSystem.onProximityDown({ entity: solid(12, 1, 12), opts: { button: InputAction.IA_SECONDARY } }, () => stray('near'))
    const area = at(8, 1, 13, { scale: Vector3.create(2, 2, 2) })
    ecs.TriggerArea.setBox(area)
    ecs.triggerAreaEventsSystem.onTriggerEnter(area, () => stray('enter'))
    ecs.triggerAreaEventsSystem.onTriggerExit(area, () => stray('leave'))
    engine.addSystem(() => {
      if (ecs.inputSystem.isPressed(InputAction.IA_ACTION_5)) stray('key')
      if (Transform.get(engine.PlayerEntity).position.x > 32) stray('parcel')
    })
  },
  menu() {
    let isOpen = false
    const size = { width: 90, height: 40 }
    ReactEcsRenderer.setUiRenderer(() => (
      <UiEntity>
        {isOpen && <Button value="Close" uiTransform={size} onMouseDown={() => (isOpen = false)} />}
        {isOpen && <Button value="Build" uiTransform={size} onMouseDown={() => stray('button')} />}
        {isOpen && <Input placeholder="Name" onSubmit={() => stray('typed')} />}
        {isOpen && <Dropdown options={['a', 'b', 'c', 'd', 'e']} onChange={(index) => index === 4 && stray('chosen')} />}
        {!isOpen && <Button value="Menu" uiTransform={size} onMouseDown={() => (isOpen = true)} />}
      </UiEntity>
    ))
  },
  sound() {
    let clicks = 0
    const rows = () => [1, 2].map((row) => <Button value={`Row ${row}: ${clicks}`} onMouseDown={() => clicks++} />)
    ReactEcsRenderer.setUiRenderer(() => <UiEntity>{rows()}</UiEntity>)
    box(0, 0, 30, { parent: engine.CameraEntity })
    onClick(box(2, 1, 2), 'Ghost', () => stray('ghost'))
  },
  creeps() {
    const crate = onClick(solid(2, 1, 2), 'Push', () => (Transform.getMutable(crate).position.z += 0.5))
    let clicks = 0
    onClick(solid(5, 1, 2), 'Knock', () => ++clicks === 3 && stray('third'))
    onClick(solid(8, 1, 2), 'Spawn', () => [1, 2, 3, 4, 5].forEach((x) => box(x, 5, 5)))
  },
  late() {
    onClick(solid(2, 1, 2), 'Idle', () => {})
    onClick(solid(5, 1, 2), 'Fuse', () => setTimeout(() => stray('fuse'), 2000))
    onClick(solid(8, 1, 2), 'Break', () => JSON.parse('{'))
    setTimeout(() => stray('timer'), 11000)
  },
  fence() {
    for (let x = 1; x < 6; x++) box(x, 1, 0.1 * x - 0.2)
    for (let x = 1; x < 4; x++) solid(x, 1, 15.7)
  },
  whispers() {
    const bus = new MessageBus()
    bus.on('hello', (_, sender) => sender !== 'self' && stray('heard'))
    onClick(solid(2, 1, 2), 'Call', () => bus.emit('hello', {}))
  },
  async serves() {
    if ((await isServer({})).isServer) throw new Error('the server is broken')
  },
  async fetches() {
    const { x } = await (await fetch('https://example.org/place?id=7')).json()
    box(x, 1, 8)
    const { status, body } = await signedFetch({ url: 'https://example.org/score', init: { method: 'POST', headers: {} } })
    console.log(status, body)
  }
}
