declare module '~system/EngineApi' {
  export function crdtSendToRenderer(request: { data: Uint8Array }): Promise<{ data: Uint8Array[] }>
}
