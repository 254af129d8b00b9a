import backups from './backup.ts';
import servers from './controller.ts';

export default [servers, backups];
