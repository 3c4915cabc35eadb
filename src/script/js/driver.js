// What vm.rs calls: it begins a stage, then runs promises' jobs and `next` in turn until that says the stage is over.
/* global native, describe, report, advanceClock, takeDueTasks, timeToNextTimer, requireSystem */

// How far a stage that awaits timers may run the clock on, in milliseconds.
const MAX_WAIT = 60000

/** @type {{ exports: { onStart?: () => unknown, onUpdate?: (dt: number) => unknown } }} */
const scene = { exports: {} }
/** @type {Map<unknown, unknown>} */
const unhandled = new Map()
/** @type {(() => void)[]} */
let tasks = []
/** @type {{ settled: boolean, ended: boolean, waited: number, failure: unknown[] }} */
let stage = { settled: true, ended: true, waited: 0, failure: [] }

/** @type {(before: (() => void)[], call: () => unknown, onError: (error: unknown) => void) => void} */
function begin(before, call, onError) {
  stage = { settled: false, ended: false, waited: 0, failure: [] }
  const run = async () => {
    try {
      await call()
    } catch (error) {
      onError(error)
    }
    stage.settled = true
  }
  tasks = [run, ...before.reverse()]
}

const fail = (/** @type {unknown} */ error) => void stage.failure.push(error)

/** @type {() => 'more' | 'done' | 'stuck'} */
function next() {
  if (stage.failure.length) throw stage.failure[0]
  const task = tasks.pop()
  if (task) {
    try {
      task()
    } catch (error) {
      report('uncaught', [error])
    }
  } else if (!stage.settled) {
    const wait = Math.max(timeToNextTimer(), 0)
    // A timer that is always due still costs a millisecond, so that it cannot keep a stage alive for ever.
    if ((stage.waited += Math.max(wait, 1)) > MAX_WAIT) return 'stuck'
    advanceClock(wait)
    tasks = takeDueTasks(false).reverse()
  } else if (!stage.ended) {
    stage.ended = true
    tasks = takeDueTasks(true).reverse()
  } else {
    unhandled.forEach((reason) => report('uncaught', [reason]))
    unhandled.clear()
    return 'done'
  }
  return 'more'
}

const driver = {
  next,
  describe: (/** @type {unknown} */ error) => describe(error).toWellFormed(),
  made(/** @type {number} */ entity) {
    try {
      native.made(entity, String(new Error().stack))
    } catch {
      // The scene may have changed what an Error is, and must get its entity all the same.
    }
    return entity
  },
  /** @type {(module: Function) => void} */
  load: (module) => begin([], () => void module.call(scene.exports, scene, scene.exports, requireSystem), fail),
  start() {
    if (typeof scene.exports?.onUpdate !== 'function' && typeof scene.exports?.onStart !== 'function') {
      throw new Error('the file exports neither onStart nor onUpdate, so it is not a built SDK7 scene')
    }
    begin([], () => scene.exports.onStart?.(), fail)
  },
  update(/** @type {number} */ dt) {
    advanceClock(1000 * dt)
    begin(takeDueTasks(false), () => scene.exports.onUpdate?.(dt), (error) => report('escaped', [error]))
  },
  /** @param {[promise: unknown, reason: unknown, isHandled: boolean]} news */
  set rejection(news) {
    if (news[2]) unhandled.delete(news[0])
    else unhandled.set(news[0], news[1])
  }
}
Object.defineProperty(globalThis, '__metes', { value: Object.freeze(driver) })
