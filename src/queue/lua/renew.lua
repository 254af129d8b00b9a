-- The script with which a worker's second thread renews its lease. lease-thread.ts calls it.
return require('leases').renew(cjson.decode(ARGV[1]))
