# Turns the checkout's config.yaml into an installed machine's. The service needs
# something to collect, so the first example table and source are switched on.
s|^warehouse: .*|warehouse: /var/lib/logpond/warehouse|
/^# tables:/,/format:/s/^# //
/^# sources:/,/exclude:/s/^# //
/^# spool:/s/^# //
