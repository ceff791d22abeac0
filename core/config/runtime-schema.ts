export const runtimeKeys = {}
