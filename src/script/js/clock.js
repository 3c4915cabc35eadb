// Time, timers and chance, all simulated so that a run can be repeated.
/* global config */
/* exported advanceClock, takeDueTasks, timeToNextTimer */

// Each reading moves the clock on by this many milliseconds, so that a loop that waits on it ends.
const READING = 0.001
// Fifteen thirtieths of a second must make half of one.
const ROUNDING = 1e-6

let tickTime = 0
let lastReading = 0
const now = () => (lastReading = Math.max(lastReading + READING, tickTime))
const dateNow = () => Math.floor(config.startTime + now())

/** @typedef {{ run: () => void, delay: number, waited: number, repeats: boolean }} Timer */
/** @type {Map<number, Timer>} */
const timers = new Map()
let lastTimer = 0

/** @type {(repeats: boolean) => (callback: Function, delay?: number, ...args: unknown[]) => number} */
const setTimer = (repeats) => (callback, delay, ...args) => {
  timers.set(++lastTimer, { run: () => callback(...args), delay: Number(delay) || 0, waited: 0, repeats })
  return lastTimer
}
const clearTimer = (/** @type {number} */ id) => void timers.delete(id)

/** @type {(milliseconds: number) => void} */
function advanceClock(milliseconds) {
  tickTime += milliseconds
  for (const timer of timers.values()) timer.waited += milliseconds
}

/** @type {(onlyImmediate: boolean) => (() => void)[]} */
function takeDueTasks(onlyImmediate) {
  const due = [...timers].filter(([, timer]) => timer.waited + ROUNDING >= timer.delay && (!onlyImmediate || timer.delay < 0))
  due.sort(([, a], [, b]) => a.delay - a.waited - (b.delay - b.waited))
  return due.map(([id, timer]) => () => {
    if (!timers.has(id)) return
    if (timer.repeats) timer.waited = (timer.waited + ROUNDING) % timer.delay - ROUNDING || 0
    else timers.delete(id)
    timer.run()
  })
}

/** @type {() => number} */
function timeToNextTimer() {
  return [...timers.values()].reduce((soonest, timer) => Math.min(soonest, timer.delay - timer.waited), Infinity)
}

// Marsaglia's xorshift, on 32 bits, which QuickJS keeps as integers.
let chance = Math.imul(config.seed + 1, 0x9e3779b9) || 1
Math.random = () => {
  chance ^= chance << 13
  chance ^= chance >>> 17
  chance ^= chance << 5
  return (chance >>> 0) / 2 ** 32
}

const SimulatedDate = new Proxy(Object.assign(Date, { now: dateNow }), {
  construct: (target, args, newTarget) => Reflect.construct(target, args.length ? args : [dateNow()], newTarget),
  apply: (target) => new target(dateNow()).toString()
})
Date.prototype.constructor = SimulatedDate

Object.assign(globalThis, {
  Date: SimulatedDate,
  performance: { now, timeOrigin: config.startTime },
  setTimeout: setTimer(false),
  setInterval: setTimer(true),
  setImmediate: (/** @type {Function} */ callback, /** @type {unknown[]} */ ...args) => setTimer(false)(callback, -1, ...args),
  clearTimeout: clearTimer,
  clearInterval: clearTimer,
  clearImmediate: clearTimer
})
