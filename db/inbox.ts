import { type Db, NOW } from './database.ts'
import type { Comment } from './tables.ts'

export type Message = Comment & { readonly project: string }

function messages(db: Db) {
  return db
    .selectFrom('comments')
    .innerJoin('projects', 'projects.id', 'project_id')
    .selectAll('comments')
    .select('name as project')
}

/** Most urgent first, then oldest first. */
export function unreadMessages(db: Db, projectId?: number): Promise<Message[]> {
  const unread = messages(db).where('priority', 'is not', null).where('acked_at', 'is', null)
  return (projectId ? unread.where('project_id', '=', projectId) : unread)
    .orderBy('priority')
    .orderBy('comments.id')
    .execute()
}

export function findMessage(db: Db, id: number): Promise<Message | undefined> {
  return messages(db).where('comments.id', '=', id).executeTakeFirst()
}

export async function acknowledge(db: Db, ids: readonly number[]): Promise<void> {
  if (ids.length > 0)
    await db
      .updateTable('comments')
      .set({ acked_at: NOW })
      .where('id', 'in', ids)
      .where('acked_at', 'is', null)
      .execute()
}
