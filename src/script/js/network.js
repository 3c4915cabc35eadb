// fetch and WebSocket, as calls to the host. Metes itself opens no socket.
/* global native, callHost, report, setTimer, toBytes */

/** @type {(url: unknown, init?: object) => Promise<object>} */
async function fetchThroughHost(url, init = {}) {
  const { status = 200, statusText = '', headers = {}, body = '' } = await callHost('fetch', { url: String(url), init })
  const byName = new Map(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]))
  const text = async () => (typeof body === 'string' ? body : (native.decode(body, false) ?? '')).replace(/^\ufeff/, '')
  return {
    url: String(url),
    type: 'basic',
    redirected: false,
    ok: status >= 200 && status < 300,
    status,
    statusText,
    headers: {
      get: (/** @type {string} */ name) => byName.get(name.toLowerCase()) ?? null,
      has: (/** @type {string} */ name) => byName.has(name.toLowerCase()),
      forEach: byName.forEach.bind(byName)
    },
    text,
    json: async () => JSON.parse(await text()),
    arrayBuffer: async () => (typeof body === 'string' ? native.encode(body) : body).buffer
  }
}

const STATES = { CONNECTING: 0, OPEN: 1, CLOSING: 2, CLOSED: 3 }
let lastSocket = 0

class HostWebSocket {
  readyState = STATES.CONNECTING
  #id = ++lastSocket
  /** @type {[string, Function][]} */
  #listeners = []

  constructor(/** @type {string} */ url, /** @type {string | string[]} */ protocols = []) {
    this.url = String(url)
    this.#listen([protocols].flat()).then(
      ({ code = 1000, reason = '' }) => this.#end({ code, reason, wasClean: true }),
      ({ message }) => this.#end({ code: 1006, reason: message, wasClean: false })
    )
  }

  async #listen(/** @type {string[]} */ protocols) {
    await callHost('WebSocket.open', { socket: this.#id, url: this.url, protocols })
    if (this.readyState === STATES.CONNECTING) {
      this.readyState = STATES.OPEN
      this.#raise({ type: 'open' })
    }
    while (this.readyState === STATES.OPEN) {
      const answer = await callHost('WebSocket.receive', { socket: this.#id })
      if (answer.data === undefined) return answer
      if (this.readyState === STATES.OPEN) this.#raise({ type: 'message', data: answer.data.buffer ?? answer.data })
    }
    return {}
  }

  /** @param {{ code: number, reason: string, wasClean: boolean }} outcome */
  #end(outcome) {
    // A timer and not a promise, so that a scene that reconnects at once does so once a tick.
    setTimer(false)(() => {
      if (this.readyState === STATES.CLOSED) return
      this.readyState = STATES.CLOSED
      if (!outcome.wasClean) this.#raise({ type: 'error', message: outcome.reason })
      this.#raise({ type: 'close', ...outcome })
    })
  }

  /** @param {{ type: string, [detail: string]: unknown }} event */
  #raise(event) {
    const listeners = this.#listeners.filter(([type]) => type === event.type).map(([, listener]) => listener)
    for (const listener of [/** @type {any} */ (this)[`on${event.type}`], ...listeners]) {
      try {
        listener?.call(this, event)
      } catch (error) {
        report('uncaught', [error])
      }
    }
  }

  addEventListener(/** @type {string} */ type, /** @type {Function} */ listener) {
    this.#listeners.push([type, listener])
  }

  removeEventListener(/** @type {string} */ type, /** @type {Function} */ listener) {
    this.#listeners = this.#listeners.filter((known) => known[0] !== type || known[1] !== listener)
  }

  send(/** @type {unknown} */ data) {
    if (this.readyState !== STATES.OPEN) return
    callHost('WebSocket.send', { socket: this.#id, data: typeof data === 'string' ? data : toBytes(data) }).catch(() => {})
  }

  close(code = 1000, reason = '') {
    if (this.readyState >= STATES.CLOSING) return
    this.readyState = STATES.CLOSING
    callHost('WebSocket.close', { socket: this.#id, code, reason }).catch(() => {})
    this.#end({ code, reason, wasClean: true })
  }
}
Object.assign(HostWebSocket.prototype, STATES)

Object.assign(globalThis, { fetch: fetchThroughHost, WebSocket: Object.assign(HostWebSocket, STATES) })
