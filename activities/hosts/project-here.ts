import { getProject } from '../../db/projects.ts'
import type { Project } from '../../db/tables.ts'
import type { Context } from '../context.ts'

/** The project, with the paths that it has on this host. */
export function projectHere({ db }: Context, projectId: number): Promise<Project> {
  return getProject(db, projectId)
}
