// The code of the demo's scenes, which needs no SDK. When the player first uses an entity, it sends that entity's answer.
const { crdtSendToRenderer } = require('~system/EngineApi')

const APPEND = 4
const POINTER_EVENTS_RESULT = 1063

/**
 * The CRDT bytes to send, by entity. The demo fills this in.
 * @type {Map<number, number[]>}
 */
const answers = new Map([])

/** @type {number[]} */
let outbox = []

exports.onUpdate = async () => {
  const { data } = await crdtSendToRenderer({ data: new Uint8Array(outbox) })
  outbox = []
  for (const batch of data) {
    const view = new DataView(batch.buffer, batch.byteOffset, batch.byteLength)
    // A message begins with its length, its kind, its entity and its component.
    const word = (/** @type {number} */ offset) => view.getUint32(offset, true)
    for (let at = 0; at < batch.length; at += word(at)) {
      if (word(at + 4) === APPEND && word(at + 12) === POINTER_EVENTS_RESULT) {
        outbox.push(...(answers.get(word(at + 8)) ?? []))
        answers.delete(word(at + 8))
      }
    }
  }
}
