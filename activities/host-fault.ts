import { messageOf } from '../core/errors.ts'

/** As Node names them, and as git and the shell word them. */
const EXHAUSTED = /\b(ENOSPC|EDQUOT|EROFS|EIO|ENOMEM|EMFILE|ENFILE|EAGAIN)\b/
const WORDED =
  /: (No space left on device|Disk quota exceeded|Read-only file system|Input\/output error|Cannot allocate memory|Too many open files( in system)?|Resource temporarily unavailable)$|Out of diskspace|insufficient permission for adding|git-lfs: (command )?not found|^spawn git /im

/** Such an error is waited out. It says nothing about the files or the commit that were being worked on. */
export function isHostFault(error: unknown): boolean {
  return [EXHAUSTED, WORDED].some((pattern) => pattern.test(messageOf(error)))
}
