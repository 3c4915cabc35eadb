// Time, timers and random numbers, all simulated so that a run can be repeated.
/* global config */
/* exported advanceClock, takeDueTimers, runTimer, timeToNextTimer */

// Each reading moves the clock on by this many milliseconds, so that a loop that waits on it ends.
const READING = 0.001
// Fifteen thirtieths of a second must make half of one.
const ROUNDING = 1e-6

let tickTime = 0
let lastReading = 0
const now = () => (lastReading = Math.max(lastReading + READING, tickTime))
const dateNow = () => Math.floor(config.startTime + now())

/** @typedef {{ id: number, due: number, run: () => void, period?: number }} Timer */
/** @type {Map<number, Timer>} */
const timers = new Map()
/**
 * A binary heap, with the soonest first. A cleared timer stays in it until it comes to the top.
 * @type {Timer[]}
 */
let heap = []
/** @type {Timer[]} */
let immediates = []
let lastTimer = 0

const byDueTime = (/** @type {Timer} */ a, /** @type {Timer} */ b) => a.due - b.due || a.id - b.id

/** @type {(timer: Timer) => void} */
function schedule(timer) {
  let at = heap.length
  for (; at && byDueTime(timer, heap[(at - 1) >> 1]) < 0; at = (at - 1) >> 1) heap[at] = heap[(at - 1) >> 1]
  heap[at] = timer
}

/** @type {() => Timer} */
function takeSoonest() {
  const soonest = heap[0]
  const last = /** @type {Timer} */ (heap.pop())
  let at = 0
  for (let child; (child = 2 * at + 1) < heap.length; at = child) {
    if (child + 1 < heap.length && byDueTime(heap[child + 1], heap[child]) < 0) child++
    if (byDueTime(last, heap[child]) < 0) break
    heap[at] = heap[child]
  }
  if (heap.length) heap[at] = last
  return soonest
}

/** @type {(callback: Function, args: unknown[], delay: number, period?: number) => Timer} */
function addTimer(callback, args, delay, period) {
  // A loop that waited on the clock has moved it past the tick's time.
  const start = tickTime + Math.max(Math.floor(lastReading - tickTime), 0)
  const timer = { id: ++lastTimer, due: start + delay, run: () => callback(...args), period }
  timers.set(timer.id, timer)
  return timer
}

/** @type {(repeats: boolean) => (callback: Function, delay?: number, ...args: unknown[]) => number} */
const setTimer = (repeats) => (callback, delay, ...args) => {
  const wait = Math.max(Number(delay) || 0, 0)
  schedule(addTimer(callback, args, wait, repeats ? wait : undefined))
  return lastTimer
}

/** @type {(callback: Function, ...args: unknown[]) => number} */
function addImmediate(callback, ...args) {
  immediates.push(addTimer(callback, args, 0))
  return lastTimer
}

/** @type {(id: number | string) => void} */
function clearTimer(id) {
  timers.delete(Number(id))
  // A sorted array is a heap.
  if (heap.length > 2 * timers.size + 64) heap = heap.filter((timer) => timers.has(timer.id)).sort(byDueTime)
}

/** @type {(milliseconds: number) => void} */
function advanceClock(milliseconds) {
  // A tick that waited for longer than a frame delays the next, or else timers would lag further and further.
  tickTime = Math.max(tickTime + milliseconds, Math.floor(lastReading))
}

/** @type {(onlyImmediate: boolean) => Timer[] | undefined} */
function takeDueTimers(onlyImmediate) {
  /** @type {Timer[] | undefined} */
  let due
  if (immediates.length) [due, immediates] = [immediates, []]
  while (!onlyImmediate && heap.length && heap[0].due <= tickTime + ROUNDING) (due ??= []).push(takeSoonest())
  return due
}

/** @type {(timer: Timer) => void} */
function runTimer(timer) {
  if (!timers.has(timer.id)) return
  if (timer.period === undefined) {
    timers.delete(timer.id)
  } else {
    // An interval that missed several turns runs once, and keeps its phase.
    timer.due = tickTime + ROUNDING + timer.period - ((tickTime + ROUNDING - timer.due) % timer.period || ROUNDING)
    schedule(timer)
  }
  timer.run()
}

/** @type {() => number} */
function timeToNextTimer() {
  while (heap.length && !timers.has(heap[0].id)) takeSoonest()
  return immediates.length ? 0 : Math.max((heap[0]?.due ?? Infinity) - tickTime, 0)
}

// Marsaglia's xorshift, on 32 bits, which QuickJS keeps as integers.
let randomState = Math.imul(config.seed + 1, 0x9e3779b9) || 1
Math.random = () => {
  randomState ^= randomState << 13
  randomState ^= randomState >>> 17
  randomState ^= randomState << 5
  return (randomState >>> 0) / 2 ** 32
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
  setImmediate: addImmediate,
  clearTimeout: clearTimer,
  clearInterval: clearTimer,
  clearImmediate: clearTimer
})
