about: Servers, services and deployments
strong: [deploy, restart, outage, nginx, systemd, systemctl, kubernetes, kubectl, terraform, disk space, disk is full, ssh, is down,
  roll back, certificate, firewall]
weak: [server, service, docker, container, port, logs, production, staging, cron, process, host, dns, disk, backup]
troubles: [port_in_use, network, resource_exhausted]
slots: {port: port, address: url, configuration: path}
guidance: Look at the status and the logs before you change or restart anything. Change one thing, then check the service.
