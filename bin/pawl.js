#!/usr/bin/env node
import { createRequire } from 'node:module'

await createRequire(import.meta.url)('../dist/bundle/main.cjs').main()
