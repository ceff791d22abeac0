export const hostKeys = {}
