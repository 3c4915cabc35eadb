// TextEncoder and TextDecoder, which the Bevy and Godot clients have.
/* global native */
/* exported toBytes */

/** @type {(data: any) => Uint8Array} */
const toBytes = (data) => (ArrayBuffer.isView(data) ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength) : new Uint8Array(data))

class Encoder {
  encoding = 'utf-8'

  encode(text = '') {
    return native.encode(String(text).toWellFormed())
  }

  encodeInto(/** @type {string} */ text, /** @type {Uint8Array} */ target) {
    const bytes = this.encode(text.slice(0, target.length + 1))
    let written = Math.min(bytes.length, target.length)
    while (written < bytes.length && bytes[written] >> 6 === 2) written--
    target.set(bytes.subarray(0, written))
    return { read: native.decode(bytes.subarray(0, written), false)?.length, written }
  }
}

/** @type {(units: Uint8Array | Uint16Array) => string} */
const fromCodeUnits = (units) => Array.from(units, (unit) => String.fromCharCode(unit)).join('')

/**
 * `unfinished` counts the bytes at the end that begin a character and do not finish it.
 * @type {Record<string, { labels: RegExp, decode(bytes: Uint8Array, fatal: boolean): string | undefined, unfinished(bytes: Uint8Array): number }>}
 */
const ENCODINGS = {
  'utf-8': {
    labels: /^(unicode-1-1-)?utf-?8$/,
    decode: native.decode,
    unfinished(bytes) {
      for (let count = 1; count <= Math.min(3, bytes.length); count++) {
        const leadingOnes = Math.clz32(~(bytes[bytes.length - count] << 24))
        if (leadingOnes !== 1) return leadingOnes > count ? count : 0
      }
      return 0
    }
  },
  'utf-16le': {
    labels: /^utf-16(le)?$/,
    decode(bytes, fatal) {
      const text = fromCodeUnits(new Uint16Array(bytes.slice().buffer, 0, bytes.length >> 1)) + (bytes.length % 2 ? '\ud800' : '')
      return fatal && !text.isWellFormed() ? undefined : text.toWellFormed()
    },
    unfinished: (bytes) => (bytes.length % 2) + (bytes[(bytes.length & ~1) - 1] >> 2 === 0x36 ? 2 : 0)
  },
  'iso-8859-1': { labels: /^(iso-8859-1|latin1|(us-)?ascii)$/, decode: fromCodeUnits, unfinished: () => 0 }
}

class Decoder {
  #unfinished = new Uint8Array()
  #isAtStart = true

  constructor(label = 'utf-8', { fatal = false, ignoreBOM = false } = {}) {
    const encoding = Object.keys(ENCODINGS).find((name) => ENCODINGS[name].labels.test(label.trim().toLowerCase()))
    if (!encoding) throw new RangeError(`TextDecoder does not support '${label}', only ${Object.keys(ENCODINGS).join(', ')}`)
    this.encoding = encoding
    this.fatal = Boolean(fatal)
    this.ignoreBOM = Boolean(ignoreBOM)
  }

  decode(/** @type {unknown} */ data, { stream = false } = {}) {
    const { decode, unfinished } = ENCODINGS[this.encoding]
    const bytes = this.#unfinished.length ? new Uint8Array([...this.#unfinished, ...toBytes(data)]) : toBytes(data)
    const end = bytes.length - (stream ? unfinished(bytes) : 0)
    this.#unfinished = bytes.slice(end)
    const text = decode(bytes.subarray(0, end), this.fatal)
    if (text === undefined) throw new TypeError(`The data is not valid ${this.encoding}`)
    const skipsMark = this.#isAtStart && !this.ignoreBOM && text.startsWith('\ufeff')
    this.#isAtStart = !stream || (this.#isAtStart && !text)
    return skipsMark ? text.slice(1) : text
  }
}

Object.assign(globalThis, { TextEncoder: Encoder, TextDecoder: Decoder })
