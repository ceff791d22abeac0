export const outsideKeys = {}
