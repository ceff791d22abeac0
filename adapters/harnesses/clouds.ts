// Where the clouds' libraries keep a user's credentials. The sandbox hides them from all but an agent that needs them.

import { statSync } from 'node:fs'
import { isAbsolute, join } from 'node:path'
import type { Environment } from '../../core/environment.ts'
import { expandHome, userFolder, userHome } from './user-files.ts'

export type Cloud = 'aws' | 'google' | 'azure'

/** Only caches of tokens are written. Settings are not, since they can name a command that runs outside the sandbox. */
export interface CloudLogin {
  readonly read: readonly string[]
  readonly write: readonly string[]
}

const AWS_FILES: readonly string[] = [
  'AWS_CONFIG_FILE',
  'AWS_SHARED_CREDENTIALS_FILE',
  'AWS_WEB_IDENTITY_TOKEN_FILE',
  'AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE',
]
const GOOGLE_FILES: readonly string[] = ['GOOGLE_APPLICATION_CREDENTIALS', 'CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE']
const AZURE_FILES: readonly string[] = ['AZURE_CLIENT_CERTIFICATE_PATH', 'AZURE_FEDERATED_TOKEN_FILE']
const FOLDERS: readonly string[] = ['AWS_LOGIN_CACHE_DIRECTORY', 'CLOUDSDK_CONFIG', 'AZURE_CONFIG_DIR']

/** Leaves out a device too: `/dev/null` is the usual way to say that there is no such file. */
function present(paths: readonly string[]): string[] {
  return paths.filter((path) => {
    try {
      const found = statSync(path)
      return isAbsolute(path) && (found.isFile() || found.isDirectory())
    } catch {
      return false
    }
  })
}

function named(env: Environment, variables: readonly string[]): string[] {
  return variables.flatMap((name) => (env[name] ? expandHome(env, env[name]) : []))
}

/** The credentials that variables name, which may lie outside the usual folders. */
export function namedCredentials(env: Environment): string[] {
  return present(named(env, [...AWS_FILES, ...GOOGLE_FILES, ...AZURE_FILES, ...FOLDERS]))
}

function loginsOf(env: Environment): Record<Cloud, CloudLogin> {
  const inside = (folder: string, ...names: string[]): string[] => names.map((name) => join(folder, name))
  const aws = join(userHome(env), '.aws')
  const gcloud = userFolder(env, 'CLOUDSDK_CONFIG', '.config/gcloud')
  const azure = userFolder(env, 'AZURE_CONFIG_DIR', '.azure')
  const login = (read: string[], write: string[]): CloudLogin => ({ read: present(read), write: present(write) })
  return {
    aws: login(
      [aws, ...named(env, AWS_FILES)],
      [...inside(aws, 'sso/cache', 'cli/cache'), userFolder(env, 'AWS_LOGIN_CACHE_DIRECTORY', '.aws/login/cache')],
    ),
    google: login([join(gcloud, 'application_default_credentials.json'), ...named(env, GOOGLE_FILES)], []),
    azure: login(
      [...inside(azure, 'azureProfile.json', 'service_principal_entries.json'), ...named(env, AZURE_FILES)],
      inside(azure, 'msal_token_cache.json'),
    ),
  }
}

/** `cloudOf` may have to start the harness, so it is not called for a user who has no such files. */
export async function cloudLogin(
  env: Environment,
  cloudOf: () => Promise<Cloud | undefined>,
): Promise<CloudLogin | undefined> {
  const logins = loginsOf(env)
  if (Object.values(logins).every(({ read, write }) => read.length + write.length === 0)) return undefined
  const cloud = await cloudOf()
  return cloud && logins[cloud]
}
