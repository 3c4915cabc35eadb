// The scene whose report is at the top of the README.
import { InputAction, MeshCollider, MeshRenderer, Transform, engine, pointerEventsSystem } from '@dcl/sdk/ecs'

export function main(): void {
  const gate = engine.addEntity()
  Transform.create(gate, { position: { x: 12, y: 1, z: 2 }, scale: { x: 3, y: 2, z: 0.2 } })
  MeshRenderer.setBox(gate)
  MeshCollider.setBox(gate)
  pointerEventsSystem.onPointerDown({ entity: gate, opts: { button: InputAction.IA_POINTER, hoverText: 'Open' } }, () => {
    Transform.getMutable(gate).position.x = 15
  })
}
