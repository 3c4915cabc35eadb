// What vm.rs gives the files here, which it joins into one function in the order console, clock, system, driver.

type Kind = 'log' | 'error' | 'uncaught' | 'escaped' | 'unserved' | 'offline' | 'overflow'

declare const native: {
  exchange(batch: Uint8Array): Uint8Array
  state(): { hasEntities: boolean; data: Uint8Array[] }
  tell(kind: Kind, text: string): void
  readFile(path: string): Uint8Array
  readText(path: string): string
  userData(): string
  translate(frame: string): string
  made(entity: number, stack: string): void
}

declare const config: {
  wrapperLength: number
  seed: number
  startTime: number
  realmInfo: { baseUrl: string; realmName: string; networkId: number; commsAdapter: string; isPreview: boolean }
}
