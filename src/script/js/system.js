// The ~system modules. Each function is a call to the host, which answers at once or in a later tick.
/* global native, config, toBytes */
/* exported requireSystem, callHost, deliverAnswers, holdReplies, isWaitingForHost, setHasMail */

// The key of the object that stands for a Uint8Array in JSON. call.rs has it too.
const BYTES = '$bytes'

/** @type {Map<number, (answer: Answer) => void>} */
const pendingCalls = new Map()
let lastCall = 0
/** @type {((value?: unknown) => void)[]} */
const heldReplies = []
let isHoldingReplies = false
let passesPolls = false

/** @type {(name: string, request: unknown) => Promise<any>} */
async function callHost(name, request) {
  /** @type {Uint8Array[]} */
  const sent = []
  const text = JSON.stringify(request ?? {}, (_key, value) => {
    if (value instanceof Uint8Array || value instanceof ArrayBuffer) return { [BYTES]: sent.push(toBytes(value)) - 1 }
    return typeof value === 'string' ? value.toWellFormed() : value
  })
  const id = (lastCall = (lastCall + 1) >>> 0)
  /** @type {Answer} */
  const { error, json, buffers } = native.call(id, name, text ?? 'null', sent) ?? (await new Promise((resolve) => pendingCalls.set(id, resolve)))
  if (error !== undefined) throw new Error(error)
  return JSON.parse(json, buffers.length ? (_key, value) => buffers[value?.[BYTES]] ?? value : undefined)
}

/**
 * Settles what the code has been waiting for, and says whether there was anything.
 * @type {(answers: Answer[]) => boolean}
 */
function deliverAnswers(answers) {
  const count = answers.length + heldReplies.length
  isHoldingReplies = false
  while (heldReplies.length) heldReplies.shift()?.()
  for (let at = 0; at < answers.length; at++) {
    pendingCalls.get(answers[at].call)?.(answers[at])
    pendingCalls.delete(answers[at].call)
  }
  return count > 0
}

const holdReplies = () => void (isHoldingReplies = config.holdsReplies)
const isWaitingForHost = () => heldReplies.length + pendingCalls.size > 0
// Scenes poll for messages twice in every update, so the host is asked only if it may have any.
const setHasMail = (/** @type {boolean} */ hasMail) => void (passesPolls = hasMail || config.passesPolls)

function receive() {
  const bytes = native.receive()
  return { data: bytes.length ? [bytes] : [] }
}

/** @type {(names: string[]) => Record<string, number | string>} */
const enumOf = (names) => Object.fromEntries(names.flatMap((name, value) => [[name, value], [value, name]]))

/**
 * What the modules have beside calls to the host.
 * @type {Record<string, Record<string, unknown>>}
 */
const builtIn = {
  EngineApi: {
    crdtGetState: async () => ({ hasEntities: true, data: [native.receive()] }),
    crdtGetMessageFromRenderer: async () => receive(),
    async crdtSendToRenderer(/** @type {{ data: unknown }} */ { data }) {
      native.send(data instanceof Uint8Array ? data : toBytes(data))
      if (isHoldingReplies) await new Promise((resolve) => heldReplies.push(resolve))
      return receive()
    },
    sendBatch: (/** @type {unknown} */ request) => (passesPolls ? callHost('~system/EngineApi.sendBatch', request) : Promise.resolve({ events: [] }))
  },
  CommunicationsController: {
    sendBinary(/** @type {{ data?: unknown[], peerData?: unknown[] } | undefined} */ request) {
      const isNeeded = passesPolls || request?.data?.length || request?.peerData?.length
      return isNeeded ? callHost('~system/CommunicationsController.sendBinary', request) : Promise.resolve({ data: [] })
    }
  },
  CommsApi: { VideoTrackSourceType: enumOf(['VTST_UNKNOWN', 'VTST_CAMERA', 'VTST_SCREEN_SHARE']) },
  RestrictedActions: {
    ExplorerUi: enumOf(['EU_SETTINGS', 'EU_MAP', 'EU_BACKPACK', 'EU_CAMERA_REEL', 'EU_COMMUNITIES', 'EU_PLACES', 'EU_EVENTS']),
    OpenExplorerUiResult: enumOf(['UNSPECIFIED', 'OPENED', 'WAS_ALREADY_OPEN', 'REJECTED_NOT_CURRENT_SCENE', 'REJECTED_FEATURE_DISABLED', 'REJECTED_NO_USER_GESTURE'])
  }
}

/** @type {(name: string) => object} */
function requireSystem(name) {
  if (!String(name).startsWith('~system/')) throw new Error(`Cannot find module '${name}': a scene has only the ~system modules`)
  // A prototype, since bundlers copy a module's own properties but keep that. So any name can be imported.
  const calls = new Proxy({}, {
    get(plain, call) {
      if (typeof call !== 'string' || call in plain || ['then', 'toJSON', '__esModule'].includes(call)) return Reflect.get(plain, call)
      Reflect.set(plain, call, (/** @type {unknown} */ request) => callHost(`${name}.${call}`, request))
      return Reflect.get(plain, call)
    }
  })
  return Object.setPrototypeOf({ ...builtIn[name.slice('~system/'.length)] }, calls)
}

Object.assign(globalThis, { self: globalThis, global: globalThis, require: requireSystem }, config.globals)
