about: Servers, services and deployments
strong: [deploy, restart, outage, nginx, systemd, systemctl, kubernetes, kubectl, terraform, disk space, disk is full,
  ssh, is down, roll back, certificate, firewall, is running, is up, uptime, the disk, docker compose, helm,
  reverse proxy, load balancer, cluster, kill the, listening on]
weak: [server, service, docker, container, port, logs, production, staging, cron, process, host, dns, disk, backup,
  postgres, redis, pod, daemon, stop, start, monitor, vm]
troubles: [port_in_use, network, resource_exhausted]
slots: {port: port, address: url, configuration: path}
guidance: Look at the status and the logs before you change or restart anything. Change one thing, then check the service.
