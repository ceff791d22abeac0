import type { Notification } from '../core/notification.ts'
import type { Db } from './database.ts'
import type { Tables } from './tables.ts'

/** The oldest that waits. */
export function nextNotification(
  db: Db,
  projectId: number,
): Promise<(Notification & { created_at: Date }) | undefined> {
  return db
    .selectFrom('notifications')
    .innerJoin('comments', 'comments.id', 'comment_id')
    .innerJoin('projects', 'projects.id', 'project_id')
    .select(['comments.id', 'name as project', 'kind', 'author', 'body', 'comments.created_at'])
    .where('project_id', '=', projectId)
    .where('state', '=', 'waiting')
    .orderBy('comment_id')
    .limit(1)
    .executeTakeFirst()
}

export async function markNotification(
  db: Db,
  commentId: number,
  outcome: Omit<Tables['notifications'], 'comment_id'>,
): Promise<void> {
  await db.updateTable('notifications').set(outcome).where('comment_id', '=', commentId).execute()
}
