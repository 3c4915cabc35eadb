// What vm.rs gives the files here, which it joins into one function.

type Kind = 'log' | 'error' | 'uncaught' | 'start' | 'update' | 'unsupported' | 'overflow'

/** It has either `error`, or `json` and `buffers`. */
type Answer = { call: number; error?: string; json: string; buffers: Uint8Array[] }

declare const native: {
  send(batch: Uint8Array): void
  receive(): Uint8Array
  call(id: number, name: string, json: string, buffers: Uint8Array[]): Answer | undefined
  notify(kind: Kind, text: string): void
  translate(frame: string): string
  made(entity: number, stack: string): void
  handler(entity: number, place: string): void
  encode(text: string): Uint8Array
  decode(bytes: Uint8Array, isStrict: boolean): string | undefined
}

declare const config: {
  seed: number
  startTime: number
  globals: object
  holdsReplies: boolean
  passesPolls: boolean
}
