// The ~system modules, and a network that is always offline.
/* global native, config, report */
/* exported requireSystem */

/** @type {Set<string>} */
const named = new Set()

/** @type {(kind: Kind, name: string) => Error} */
function refusal(kind, name) {
  if (!named.has(name)) report(kind, [name])
  named.add(name)
  return new Error(kind === 'offline' ? `${name} failed: Metes runs scenes offline` : `Metes does not serve ${name}`)
}

const offline = (/** @type {string} */ name) => async () => {
  throw refusal('offline', name)
}
const nothing = async () => ({})
const exchange = (/** @type {Uint8Array} */ batch) => ({ data: [native.exchange(batch)].filter((answer) => answer.length) })

/** @type {Record<string, Record<string, (request: any) => Promise<unknown>>>} */
const served = {
  EngineApi: {
    crdtGetState: async () => native.state(),
    crdtSendToRenderer: async ({ data }) => exchange(data instanceof Uint8Array ? data : new Uint8Array(data)),
    crdtGetMessageFromRenderer: async () => exchange(new Uint8Array()),
    sendBatch: async () => ({ events: [] }),
    subscribe: nothing,
    unsubscribe: nothing,
    isServer: async () => ({ isServer: false })
  },
  Runtime: {
    getExplorerInformation: async () => ({ agent: 'metes', platform: 'desktop', configurations: {} }),
    getRealm: async () => ({ realmInfo: { ...config.realmInfo } }),
    getSceneInformation: async () => ({ urn: '', content: [], metadataJson: native.readText('scene.json'), baseUrl: '' }),
    getWorldTime: async () => ({ seconds: Math.floor(Date.now() / 1000) % 86400 }),
    readFile: async ({ fileName }) => ({ content: native.readFile(fileName), hash: '' })
  },
  UserIdentity: {
    getUserData: async () => JSON.parse(native.userData()),
    getUserPublicKey: async () => ({ address: JSON.parse(native.userData()).data?.publicKey })
  },
  CommunicationsController: { send: nothing, sendBinary: async () => ({ data: [] }) },
  SignedFetch: { signedFetch: offline('signedFetch') }
}

/** @type {(name: string) => object} */
function requireSystem(name) {
  if (!String(name).startsWith('~system/')) throw new Error(`Cannot find module '${name}': a scene has only the ~system modules`)
  const short = name.slice('~system/'.length)
  // A prototype, since bundlers copy a module's own properties but keep that. So any name can be imported.
  const rest = new Proxy({}, {
    get(plain, call) {
      if (typeof call !== 'string' || call in plain || ['then', 'toJSON', '__esModule'].includes(call)) return Reflect.get(plain, call)
      return async () => {
        throw refusal('unserved', `${name}.${call}`)
      }
    }
  })
  return Object.setPrototypeOf({ ...served[short] }, rest)
}

const STATES = { CONNECTING: 0, OPEN: 1, CLOSING: 2, CLOSED: 3 }

class OfflineWebSocket {
  readyState = STATES.CONNECTING
  /** @type {[string, Function][]} */
  #listeners = []

  constructor(/** @type {string} */ url) {
    this.url = url
    const { message } = refusal('offline', 'WebSocket')
    // A timer and not a promise, so that a scene that reconnects at once does so once a tick.
    Reflect.get(globalThis, 'setTimeout')(() => {
      this.readyState = STATES.CLOSED
      this.#raise({ type: 'error', message })
      this.#raise({ type: 'close', code: 1006, reason: message, wasClean: false })
    })
  }

  /** @param {{ type: string, [detail: string]: unknown }} event */
  #raise(event) {
    /** @type {any} */
    const handler = Reflect.get(this, `on${event.type}`)
    handler?.call(this, event)
    for (const [type, listener] of this.#listeners) if (type === event.type) listener.call(this, event)
  }

  addEventListener(/** @type {string} */ type, /** @type {Function} */ listener) {
    this.#listeners.push([type, listener])
  }

  removeEventListener(/** @type {string} */ type, /** @type {Function} */ listener) {
    this.#listeners = this.#listeners.filter((known) => known[0] !== type || known[1] !== listener)
  }

  send() {}

  close() {}
}
Object.assign(OfflineWebSocket.prototype, STATES)

Object.assign(globalThis, { fetch: offline('fetch'), WebSocket: Object.assign(OfflineWebSocket, STATES), self: globalThis })
